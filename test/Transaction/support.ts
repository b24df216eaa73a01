import * as Effect from "effect/Effect"
import { execFileSync } from "node:child_process"
import { existsSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { checkCovenant, type Covenant, guard } from "../../src/Covenant.js"
import * as Embedded from "../../src/Embedded.js"
import * as Transaction from "../../src/Transaction.js"
import { commitAll, type Files, vaultProject, write } from "../support/project.js"

/** The default store, where `guard` records its writes too. */
export const store = process.env.POLYDEUKES_STORE!

export const env = {
  PATH: process.env.PATH,
  TMPDIR: process.env.TMPDIR,
  POLYDEUKES_STORE: store,
  GIT_DEFAULT_REF_FORMAT: process.env.GIT_DEFAULT_REF_FORMAT,
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_AUTHOR_NAME: "test",
  GIT_AUTHOR_EMAIL: "test@example.invalid",
  GIT_COMMITTER_NAME: "test",
  GIT_COMMITTER_EMAIL: "test@example.invalid"
}

export const sh = (root: string, script: string) =>
  execFileSync("/bin/sh", ["-ec", script], { cwd: root, env, encoding: "utf8", stdio: "pipe" })

export const read = (root: string, path: string) => readFileSync(join(root, path), "utf8")

export const files = {
  "vault/key": "secret\n",
  "app.txt": "one\n",
  ".gitignore": "out/\nnode_modules/\n.polydeukes/\n"
}

export const repository = (more: Files = {}) => commitAll(vaultProject({ ...files, ...more }))

export type Settings = Partial<Transaction.Options>

export const transaction = <A, E>(repoRoot: string, action: Effect.Effect<A, E, Covenant>, settings: Settings = {}) =>
  Transaction.run(action, { repoRoot, store, ...settings })

/** A refusal as it is, or the result under the tag `Kept`. */
export const settled = <A, E>(self: Effect.Effect<Transaction.Result<A>, E, Covenant>, layer = Embedded.layer) =>
  self.pipe(
    Effect.map((result) => ({ _tag: "Kept", reason: "", ...result })),
    Effect.merge,
    Effect.provide(layer),
    Effect.runPromise
  ) as Promise<{ _tag: string; reason: string } & Partial<Transaction.Result<A>>>

export const script = (root: string, text: string) => Effect.sync(() => sh(root, text))

export const attempt = (root: string, text: string, settings: Settings = {}) =>
  settled(transaction(root, script(root, text), settings))

export const all = { undo: "all" } as const

export const exists = (root: string, path: string) => existsSync(join(root, path))

export const checkWrite = (repoRoot: string, path: string, pre: string | undefined, post: string) => {
  const fileChange =
    pre === undefined ? ({ kind: "create", path, post } as const) : ({ kind: "modify", path, pre, post } as const)
  const toolCalls = [{ name: "write", fileChange }]
  const tools = { mutating: ["write"], shell: [], commandArgs: [] }
  const input = { toolCalls, tools, subagentSpawns: [], userMessages: [] }
  return checkCovenant({ repoRoot, input })
}

export const guardedWrite = (repoRoot: string, path: string, pre: string | undefined, post: string) =>
  guard(
    Effect.sync(() => write(repoRoot, { [path]: post })),
    checkWrite(repoRoot, path, pre, post)
  )

export const rule = (id: string, declare: object, enforce = "block") => ({ id, enforce, declare })

export const noTodo = (enforce = "block") =>
  rule(
    "no-todo",
    {
      mechanism: "added-only",
      supply: { post: "empty" },
      extract: { found: [{ op: "source", of: "post" }, { op: "lines" }, { op: "matches", re: "TODO" }] },
      relate: [{ id: "none", relation: { op: "empty", of: "found" }, message: "adds {value}" }]
    },
    enforce
  )
