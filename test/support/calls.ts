import { Effect } from "effect"
import { chmodSync } from "node:fs"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { checkChangeSet, checkCovenant, verdict } from "../../src/index.js"
import { project } from "./project.js"

export const bin = (name: "pdks-effect" | "pdks-embedded") =>
  fileURLToPath(new URL(`../../dist/bin/${name}.cjs`, import.meta.url))

/** An executable file named `pdks` with exactly this content. */
export const executableFile = (content: string | Uint8Array) => {
  const path = join(project({ pdks: content }), "pdks")
  chmodSync(path, 0o755)
  return path
}

/** A real program that stands in for `pdks`. */
export const stub = (script: string) => executableFile(`#!/bin/sh\n${script}\n`)

export const tools = { mutating: ["write"], shell: ["sh"], commandArgs: ["command"] }

export const inputOf = (...toolCalls) => ({ toolCalls, subagentSpawns: [], userMessages: [], tools })

export const create = (path: string, post = "text\n") => ({
  name: "write",
  args: { file_path: path },
  fileChange: { kind: "create" as const, path, post }
})

export const modify = (path: string, pre: string, post: string) => ({
  name: "write",
  args: { file_path: path },
  fileChange: { kind: "modify" as const, path, pre, post }
})

export const shell = (command: string, cwd?: string) => ({ name: "sh", args: { command }, cwd })

export const newFileDiff = (path: string, line = "text") =>
  `diff --git a/${path} b/${path}\nnew file mode 100644\n--- /dev/null\n+++ b/${path}\n@@ -0,0 +1 @@\n+${line}\n`

/** A blocking discipline against added lines that match `re`. */
export const forbid = (re: string, id = "forbidden") => ({
  id,
  enforce: "block",
  declare: {
    mechanism: "added-only",
    supply: { post: "empty" },
    extract: { found: [{ op: "source", of: "post" }, { op: "lines" }, { op: "matches", re }] },
    relate: [{ id: "none", relation: { op: "empty", of: "found" }, message: "found {value}" }]
  }
})

export const hit = {
  id: "docs/a#b",
  conceptId: "docs/a",
  docTitle: "A",
  sectionTitle: "B",
  status: "stable",
  trust: "unverified",
  stale: false,
  matchPath: "and",
  supersededBy: []
} as const

/** The verdict and its text as plain data. Findings have tests of their own. */
export const outcome = (check) => Effect.map(verdict(check), ({ findings: _findings, fault: _fault, ...rest }) => rest)

export const judge = (repoRoot: string, input, options = {}) => outcome(checkCovenant({ repoRoot, input, ...options }))

export const judgeDiff = (repoRoot: string, diff, options = {}) =>
  outcome(checkChangeSet({ repoRoot, diff, ...options }))
