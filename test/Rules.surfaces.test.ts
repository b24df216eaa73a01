// The recipes give one answer, whether git or a transaction finds the change.
import { Effect } from "effect"
import { chmodSync, renameSync, rmSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "vitest"
import * as Embedded from "../src/Embedded.js"
import * as Git from "../src/Git.js"
import { checkChangeSet } from "../src/index.js"
import * as Rules from "../src/Rules.js"
import * as Transaction from "../src/Transaction.js"
import { commitAll, project, write } from "./support/project.js"

const contents = { text: ["1\n", "1\n2\n"], binary: ["\0a", "\0b"], empty: ["", "1"] }

/** Each kind of change, made to a file of each kind of content. */
const names = (change: string) => Object.keys(contents).map((content) => `db/${change}-${content}`)

const arrange = (rules: Array<Rules.Rule>) => {
  const repoRoot = project({ "polydeukes.config.json": Rules.toConfig(rules) })
  for (const [content, [before]] of Object.entries(contents)) {
    for (const change of ["edited", "deleted", "moved", "mode"])
      write(repoRoot, { [`db/${change}-${content}`]: before! })
  }
  return commitAll(repoRoot)
}

const changeAll = (root: string) => {
  for (const [content, [before, after]] of Object.entries(contents)) {
    write(root, { [`db/new-${content}`]: before!, [`db/edited-${content}`]: after! })
    rmSync(join(root, `db/deleted-${content}`))
    renameSync(join(root, `db/moved-${content}`), join(root, `db/arrived-${content}`))
    chmodSync(join(root, `db/mode-${content}`), 0o755)
  }
}

const inTransaction = (changeSet: boolean) => (repoRoot: string, change: () => void) =>
  Transaction.run(Effect.sync(change), { repoRoot, changeSet, store: project() })

const inGit = (repoRoot: string, change: () => void) =>
  Effect.sync(change).pipe(
    Effect.flatMap(() => Git.workingTree({ repoRoot })),
    Effect.flatMap((diff) => checkChangeSet({ repoRoot, diff }))
  )

/** Each finding's rule and path. */
const findingsOf = async (check) => {
  const answer = await Effect.runPromise(
    Effect.merge(check).pipe(Effect.provide(Embedded.layerWith({ dryRun: true }))) as Effect.Effect<{
      findings: Array<{ rule: string; path: string }>
    }>
  )
  expect(answer).toHaveProperty("findings")
  return answer.findings.map(({ path, rule }) => `${rule} ${path}`).sort()
}

const breaking = (rule: string, ...changes: Array<string>) => changes.flatMap(names).map((path) => `${rule} ${path}`)

const changeSets = [
  ["Git's diff", inGit],
  ["a transaction's change set", inTransaction(true)]
] as const

it.each([...changeSets, ["a transaction's edits", inTransaction(false)] as const])(
  "the rules about paths hold in %s",
  async (_, judge) => {
    const root = arrange([
      Rules.readOnly("db", { id: "ro" }),
      Rules.appendOnly("db", { id: "ao" }),
      Rules.noDelete("db", { id: "nd" })
    ])
    expect(await findingsOf(judge(root, () => changeAll(root)))).toEqual(
      [
        ...breaking("ro", "deleted", "moved", "edited", "mode", "new", "arrived"),
        ...breaking("ao", "deleted", "moved", "edited", "mode"),
        ...breaking("nd", "deleted", "moved")
      ].sort()
    )
  }
)

describe.each(changeSets)("in %s", (_, judge) => {
  it("a binary file both calls for a companion and counts as one", async () => {
    const root = arrange([
      Rules.requires({ when: "logo.png", oneOf: "CHANGELOG.md", id: "unmet" }),
      Rules.requires({ when: "schema.sql", oneOf: "diagram.png", id: "met" })
    ])
    const change = () => write(root, { "logo.png": "\0", "schema.sql": "a", "diagram.png": "\0" })
    expect(await findingsOf(judge(root, change))).toEqual(["unmet logo.png"])
  })
})
