import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import { describe, expect, it } from "vitest"
import * as Embedded from "../src/Embedded.js"
import * as History from "../src/History.js"
import { planStep } from "../src/internal/workspace/steps/plan.js"
import { takeLock } from "../src/internal/workspace/store/lock.js"
import * as Rules from "../src/Rules.js"
import { stateOf } from "./commands/snapshot.js"
import { attempt, exists, guardedWrite, noTodo, read, repository, sh } from "./Transaction/support.js"

const run = Effect.runPromise

const undo = (repoRoot: string, options = {}) => run(Effect.merge(History.undo({ repoRoot, ...options })))

it("lists writes and transactions, the newest first, with what was undone of each", async () => {
  const repoRoot = repository()
  await run(Effect.provide(guardedWrite(repoRoot, "app.txt", "one\n", "two\n"), Embedded.layer))
  await attempt(repoRoot, "touch é; rm vault/key", { tool: "job" })
  const refused = {
    tool: "job",
    verdict: "Blocked",
    findings: [{ rule: "self-mod", path: "vault/key" }],
    changes: [
      { path: "vault/key", kind: "delete", undone: true },
      { path: "é", kind: "create", undone: false }
    ]
  }
  const written = { tool: "write", verdict: "Upheld", changes: [{ path: "app.txt", kind: "modify", undone: false }] }
  const steps = await run(History.list({ repoRoot }))
  expect([steps, await run(History.list({ repoRoot, refused: true }))]).toMatchObject([[refused, written], [refused]])
  expect((await run(History.get({ repoRoot, id: steps[1]!.id.slice(0, 6) }))).diff).toContain(
    "@@ -1,1 +1,1 @@\n-one\n+two\n"
  )
})

it("counts the steps that each rule refused or advised on, and lists those that did neither", async () => {
  const disciplines = [
    noTodo("advise"),
    Rules.readOnly(["app.txt"], { id: "fixed" }),
    Rules.readOnly(["x"], { id: "idle" })
  ]
  const repoRoot = repository({ "polydeukes.config.yaml": { disciplines } })
  for (const command of ["echo TODO | tee a b", "rm app.txt", "echo > app.txt"]) await attempt(repoRoot, command)
  expect(await run(History.rules({ repoRoot }))).toEqual([
    { rule: "fixed", refused: 2, advised: 0 },
    { rule: "no-todo", refused: 0, advised: 1 },
    { rule: "idle", refused: 0, advised: 0 }
  ])
})

describe("a secret", () => {
  const secret = "made-up-6Tk2Wd8Jp4"

  it("is masked in a step that was recorded before it became one", async () => {
    const repoRoot = repository({ "polydeukes.config.yaml": { disciplines: [noTodo()] }, ".env": "" })
    await attempt(repoRoot, `echo TODO ${secret} > notes`)
    const listed = async () => JSON.stringify(await run(History.list({ repoRoot })))
    expect(await listed()).toContain(secret)
    sh(repoRoot, `echo API_KEY=${secret} > .env`)
    expect(await listed()).not.toContain(secret)
  })

  it("is masked in a diff", async () => {
    const repoRoot = repository({ ".env": `API_KEY=${secret}\n` })
    const { id } = await attempt(repoRoot, "cp .env copy")
    const { diff } = await run(History.get({ repoRoot, id: id! }))
    expect([diff.includes("+API_KEY="), diff.includes(secret)]).toEqual([true, false])
  })
})

it("still lists the steps before a damaged one", async () => {
  const repoRoot = repository()
  const { id } = await attempt(repoRoot, "touch new")
  const { home } = await run(planStep({ repoRoot, tool: "test" }))
  sh(home, "echo '{}' >> history/1.jsonl")
  expect(await run(History.list({ repoRoot }))).toMatchObject([{ id }])
})

describe("undo", () => {
  it("takes back the last step that changed a file, and is itself a step", async () => {
    const root = repository()
    for (const command of ["echo two > app.txt; mkdir d; touch d/new", "true", "rm vault/key"])
      await attempt(root, command)
    expect(await undo(root)).toMatchObject({ restored: ["app.txt"], removed: ["d/new"], left: [] })
    expect([read(root, "app.txt"), exists(root, "d")]).toEqual(["one\n", false])
    await undo(root)
    expect([read(root, "app.txt"), exists(root, "d/new")]).toEqual(["two\n", true])
  })

  it("leaves a file that has changed since, unless it is forced, and then keeps what it overwrites", async () => {
    const root = repository()
    const { id } = await attempt(root, "echo two | tee app.txt new")
    sh(root, "echo mine > app.txt")
    expect([await undo(root), read(root, "app.txt")]).toMatchObject([{ removed: ["new"], left: ["app.txt"] }, "mine\n"])
    await undo(root, { id, force: true })
    expect(read(root, "app.txt")).toBe("one\n")
    await undo(root)
    expect(read(root, "app.txt")).toBe("mine\n")
  })

  it("takes back only the named paths, by default of the last step that changed them", async () => {
    const root = repository()
    for (const command of ["echo two | tee app.txt new", "touch later"]) await attempt(root, command)
    await undo(root, { paths: ["./app.txt"] })
    expect([read(root, "app.txt"), exists(root, "new"), exists(root, "later")]).toEqual(["one\n", true, true])
  })

  it.each(["git reset -q --hard HEAD~1", "git commit -qam x", "git stash -q", "git switch -qfc other HEAD~1"])(
    "puts git back after %s",
    async (command) => {
      const root = repository()
      sh(root, "echo two > app.txt; git commit -qam two; echo three > app.txt; git add app.txt; echo four > app.txt")
      const before = stateOf(root)
      const { id } = await attempt(root, command)
      await undo(root, { id })
      expect(stateOf(root)).toEqual(before)
    }
  )

  it("leaves a branch that has moved on since", async () => {
    const root = repository()
    const { id } = await attempt(root, "echo two > app.txt; git commit -qam two")
    sh(root, "git commit -q --allow-empty -m mine")
    expect([await undo(root, { id }), sh(root, "git log -1 --format=%s")]).toMatchObject([
      { left: expect.arrayContaining(["the branch main"]) },
      "mine\n"
    ])
  })

  it("rewrites an ignored database only when it is named", async () => {
    const root = repository({ ".gitignore": "*.db\n.polydeukes/\n", "dev.db": "rows" })
    const { id } = await attempt(root, "echo two | tee app.txt dev.db")
    await undo(root)
    expect(read(root, "dev.db")).toBe("two\n")
    await undo(root, { id, paths: ["dev.db"] })
    expect(read(root, "dev.db")).toBe("rows")
  })

  it("passes over a step that changed only an ignored database", async () => {
    const root = repository({ ".gitignore": "*.db\n.polydeukes/\n", "dev.db": "rows" })
    for (const command of ["touch new", "echo more > dev.db"]) await attempt(root, command)
    expect(await undo(root)).toMatchObject({ removed: ["new"] })
  })

  it("says what it could not put back", async () => {
    const root = repository()
    await attempt(root, "echo two > app.txt; git add app.txt")
    sh(root, "touch .git/index.lock")
    expect(await undo(root)).toMatchObject({ restored: ["app.txt"], failed: [expect.stringContaining("index.lock")] })
  })

  it("waits while another step holds the store", async () => {
    const repoRoot = repository()
    await attempt(repoRoot, "touch new")
    const whileHeld = Effect.gen(function* () {
      const { wanted } = yield* takeLock((yield* planStep({ repoRoot, tool: "test" })).home, "store")
      const undoing = yield* Effect.forkDaemon(History.undo({ repoRoot }))
      yield* Effect.raceFirst(wanted, Fiber.await(undoing))
      expect(exists(repoRoot, "new")).toBe(true)
      return undoing
    })
    expect(await run(Effect.flatMap(Effect.scoped(whileHeld), Fiber.join))).toMatchObject({ removed: ["new"] })
  })

  it("refuses a path that the named step did not change", async () => {
    const root = repository()
    const { id } = await attempt(root, "touch new")
    expect([await undo(root, { id, paths: ["new", "app.txt"] }), exists(root, "new")]).toMatchObject([
      { reason: expect.stringContaining("nothing to take back in app.txt") },
      true
    ])
  })

  it("refuses the start of an id that two steps share", async () => {
    const repoRoot = repository()
    // An id begins with one of 16 digits, so two of 17 ids begin alike.
    for (let count = 0; count < 17; count++) {
      await run(Effect.provide(guardedWrite(repoRoot, `new${count}`, undefined, ""), Embedded.layer))
    }
    const starts = (await run(History.list({ repoRoot }))).map(({ id }) => id[0])
    const id = starts.find((start, index) => starts.indexOf(start) < index)
    expect(await undo(repoRoot, { id })).toMatchObject({ reason: expect.stringContaining("more than one step") })
  })

  it.each([
    [{ id: "nothing" }, "has no step nothing"],
    [{ id: "" }, "has no step"],
    [{ paths: ["elsewhere"] }, "no step in the history"],
    [{ Force: true }, "did you mean force?"]
  ])("refuses %j", async (options, reason) => {
    const root = repository()
    await attempt(root, "touch new")
    expect([await undo(root, options), exists(root, "new")]).toMatchObject([
      { reason: expect.stringContaining(reason) },
      true
    ])
  })
})

it("does not delete a branch that has been checked out since", async () => {
  const repoRoot = repository()
  await attempt(repoRoot, "git branch topic")
  sh(repoRoot, "git switch -q topic")
  const [step] = await run(History.list({ repoRoot }))
  expect(await undo(repoRoot, { id: step!.id })).toMatchObject({ left: ["the branch topic"] })
  expect(sh(repoRoot, "git status --short")).toBe("")
})

it.each([
  ["echo edit >> app.txt; echo draft > notes", "git stash -q; git clean -qf", "notes"],
  ["echo .env >> .gitignore; git commit -qam ignore; echo A=mine > .env", "echo A= > .env", ".env"]
])("after `%s`, says that `%s` has discarded work", async (persons, command, path) => {
  const repoRoot = repository()
  sh(repoRoot, persons)
  expect((await attempt(repoRoot, command)).advisories).toContain(`work in ${path}.`)
})
