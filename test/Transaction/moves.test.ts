import { describe, expect, it } from "vitest"
import * as Rules from "../../src/Rules.js"
import { commitAll, project } from "../support/project.js"
import { attempt, noTodo, sh } from "./support.js"

const old = "// @ts-ignore\none\ntwo\nthree\n"

const repository = () => {
  const { disciplines } = Rules.toConfig([
    Rules.forbidText({ in: ["src", "db"], pattern: "@ts-ignore" }),
    Rules.appendOnly(["db"]),
    Rules.readOnly(["src/vendor"]),
    Rules.noDelete(["src/kept.ts"])
  ])
  const todo = noTodo()
  const scope = { source: "target.path", include: ["^src/done/"] }
  return commitAll(
    project({
      "polydeukes.config.yaml": { disciplines: [...disciplines!, { ...todo, declare: { ...todo.declare, scope } }] },
      ".gitignore": ".polydeukes/\n*.local\n",
      "src/a.ts": old,
      "src/kept.ts": "kept\n",
      "src/plain.ts": "TODO\n",
      "src/secret.local": old,
      "scripts/a.ts": old
    })
  )
}

describe.each([{ changeSet: false }, { changeSet: true }])("with %j", (settings) => {
  it.each([
    ["a move", "mv src/a.ts src/z.ts"],
    ["a move of a folder", "mkdir src/x; git mv src/a.ts src/plain.ts src/x"],
    ["a move with an edit, committed", "git mv src/a.ts src/b.ts; echo four >> src/b.ts; git commit -qam moved"],
    ["a move beside a file that is only alike", "mv src/a.ts src/z.ts; tail -n 3 src/z.ts > src/b.ts"],
    ["a move that adds a file to an append-only folder", "mkdir db; mv src/plain.ts db"]
  ])("keeps %s", async (_, action) => {
    expect(await attempt(repository(), action, settings)).toMatchObject({ _tag: "Kept" })
  })

  it.each([
    ["a copy", "cp src/a.ts src/b.ts", "@ts-ignore"],
    ["a move and a copy", "cp src/a.ts src/b.ts; mv src/a.ts src/c.ts", "@ts-ignore"],
    ["a move with one more match", "mv src/a.ts src/b.ts; echo @ts-ignore >> src/b.ts", "@ts-ignore"],
    ["a move into the rule's scope", "mv scripts/a.ts src/b.ts; rm src/plain.ts", "@ts-ignore"],
    ["a move of an ignored file", "mv src/secret.local src/b.ts", "@ts-ignore"],
    ["another file in place of a deleted one", "rm src/a.ts; echo '// @ts-ignore' > src/b.ts", "@ts-ignore"],
    ["a commit of only the new name", "mv src/a.ts src/b.ts; git add src/b.ts; git commit -qm half", "@ts-ignore"],
    ["a move to a read-only path", "mv src/a.ts src/vendor", "read-only"],
    ["a move of a file that must stay", "mv src/kept.ts src/b.ts", "deleted or moved"],
    ["a move under a rule that reads only new text", "mkdir src/done; mv src/plain.ts src/done", "TODO"]
  ])("undoes %s", async (_, action, cause) => {
    const result = await attempt(repository(), action, settings)
    expect(result).toMatchObject({ _tag: "Blocked", reason: expect.stringContaining(cause) })
  })
})

it("keeps the later commit of a move, and reports the file as new", async () => {
  const root = repository()
  sh(root, "git mv src/a.ts src/b.ts; echo four >> src/b.ts")
  expect((await attempt(root, "git commit -qam moved")).changes).toEqual([
    { path: "src/a.ts", kind: "delete", committed: true },
    { path: "src/b.ts", kind: "create", committed: true }
  ])
})
