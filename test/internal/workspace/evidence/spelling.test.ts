// With FOLDING_DISK naming a folder on a disk that folds case, these run there. Otherwise a `FileSystem` folds.
import { FileSystem } from "@effect/platform/FileSystem"
import { expect } from "@effect/vitest"
import { Effect } from "effect"
import { existsSync, mkdtempSync, readdirSync } from "node:fs"
import { join } from "node:path"
import * as Evidence from "../../../../src/Evidence.js"
import { verdict } from "../../../../src/index.js"
import { appendOnly, forbidText, readOnly } from "../../../../src/internal/engine/recipes/recipes.js"
import { linked, project, write } from "../../../support/project.js"
import { test } from "../git/support.js"

const { FOLDING_DISK } = process.env

const key = (name: string) => name.normalize().toLowerCase()

const onDisk = (path: string) =>
  path.split("/").reduce((folder, name) => {
    const listed = existsSync(`${folder}/`) ? readdirSync(`${folder}/`) : []
    return `${folder}/${listed.find((each) => key(each) === key(name)) ?? name}`
  })

const folding = Effect.updateService(FileSystem, (fs) => {
  const methods = FOLDING_DISK ? [] : ["exists", "readDirectory", "readFile", "readLink", "stat"]
  return { ...fs, ...Object.fromEntries(methods.map((name) => [name, (path) => fs[name](onDisk(path))])) }
})

const config = {
  protectedPaths: ["vault", "keys/Été"],
  disciplines: [
    readOnly(
      ["locked.txt", "CLAUDE.md", ".git/hooks", ".github/workflows", "app/App.tsx", "*.pem", ".env*", "**/*Test.java"],
      {}
    ),
    appendOnly(["db/[a-z]*.sql"], {}),
    forbidText(["src"], "TODO", {})
  ]
}
const files = {
  "polydeukes.config.yaml": config,
  "vault/key": "",
  ".git/HEAD": "",
  "db/first.sql": "",
  "src/old": "TODO"
}

const newRoot = (more = {}) => {
  const root = FOLDING_DISK ? mkdtempSync(join(FOLDING_DISK, "root-")) : project()
  write(root, { ...files, ...more })
  return root
}

const tagOf = (check) => Effect.map(verdict(check), ({ _tag }) => _tag)
const writing = (repoRoot, path, more = {}) => tagOf(Evidence.checkWrite({ repoRoot, path, content: "TODO", ...more }))

const keepsCase = !existsSync(join(project({ a: "" }), "A"))

for (const path of [
  "VAULT/KEY",
  "Vault/new/file",
  ".GIT/hooks/x",
  "DB/FIRST.SQL",
  "SRC/new",
  "LOCKED.txt",
  "claude.md",
  ".GITHUB/workflows/x",
  "APP/app.TSX",
  "src/../KEY.PEM",
  ".ENVRC",
  "keys/e\u0301TÉ/a",
  "Polydeukes.config.yaml",
  "Polydeukes.config.json"
]) {
  test(`a write to ${path} is Blocked only where case is folded`, function* () {
    expect(yield* folding(writing(newRoot(), path))).toBe("Blocked")
    if (keepsCase) expect(yield* writing(project(files), path)).toBe("Upheld")
  })
}

test("ordinary work is Upheld, and a file keeps its old text under any spelling", function* () {
  const root = newRoot({ "README.md": "" })
  for (const path of ["readme.md", "Vaults/a", "Latest.java", "DB/second.txt", "SRC/OLD"]) {
    expect([path, yield* folding(writing(root, path))]).toEqual([path, "Upheld"])
  }
})

test("a delete, a command's folder and its words, the root and the transcript are folded too", function* () {
  const repoRoot = newRoot({ "Locked.TXT": "", "t.jsonl": "" })
  const session = { userMessages: [], toolCalls: [], evidencePath: join(repoRoot, "t.jsonl") }
  for (const check of [
    Evidence.checkRemove({ repoRoot, path: "DB/First.sql" }),
    Evidence.checkRemove({ repoRoot, path: "Locked.TXT" }),
    Evidence.checkShell({ repoRoot, cwd: "VAULT", command: "rm key" }),
    Evidence.checkShell({ repoRoot, command: "rm -r Vault" }),
    Evidence.checkWrite({
      repoRoot,
      path: `${repoRoot.replace(/[^/]*$/, (name) => name.toUpperCase())}/db/first.sql`,
      content: ""
    }),
    Evidence.checkWrite({ repoRoot, path: "T.jsonl", content: "", session })
  ]) {
    expect(yield* folding(tagOf(check))).toBe("Blocked")
  }
})

test("the name on disk is judged beside the spelled one", function* () {
  const repoRoot = newRoot({ "Notes/Été": "" })
  const { toolCalls } = yield* folding(Evidence.write({ repoRoot, path: "notes/éTÉ", content: "" }))
  expect(toolCalls.map(({ fileChange }) => fileChange.path)).toEqual(["notes/éTÉ", "Notes/Été"])
})

// Not every disk that folds has links.
if (!FOLDING_DISK) {
  test("a guarded link leads to its target in any case", function* () {
    expect(yield* folding(writing(linked(newRoot(), { "CLAUDE.md": "AGENTS.md" }), "agents.md"))).toBe("Blocked")
  })
}

if (keepsCase) {
  test("two names that differ in case are two files on a disk that keeps it", function* () {
    const root = project({ ...files, "VAULT/key": "", "VAULT/KEY": "" })
    expect(yield* writing(root, "VAULT/key")).toBe("Upheld")
    expect(yield* tagOf(Evidence.checkShell({ repoRoot: root, command: "rm -r VAULT" }))).toBe("Upheld")
  })
}
