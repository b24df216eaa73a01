import { expect } from "@effect/vitest"
import { Effect } from "effect"
import { Covenant, Unjudged } from "../../src/index.js"
import { homeOf } from "../../src/internal/workspace/store/home.js"
import { project, vaultProject, write as save } from "../support/project.js"
import { agent, bash, embedded, generate, test, write } from "./support.js"

const underJudge = (answer) => Effect.provideService(Covenant.Covenant, { check: () => answer })

test("a person cannot approve a call that was not judged", embedded, function* () {
  let asked = 0
  const { ran, toolkit } = agent(vaultProject(), { approve: () => Effect.sync(() => ++asked > 0) })
  const made = yield* underJudge(Effect.fail(new Unjudged({ kind: "Spawn", reason: "no judge" })))(toolkit)
  const [{ result }] = yield* generate(made, [bash("ls")])
  expect([result._tag, ran, asked]).toEqual(["Unjudged", [], 0])
})

test("a judge that succeeds with something other than Upheld permits nothing", embedded, function* () {
  const { ran, toolkit } = agent(vaultProject())
  const made = yield* underJudge(Effect.succeed(true))(toolkit)
  const [{ result }] = yield* generate(made, [bash("ls")])
  expect([result, ran]).toMatchObject([{ _tag: "Unjudged", reason: expect.stringContaining("no Upheld") }, []])
})

test("a write does not run if the old file cannot be saved", embedded, function* () {
  const [root, store] = [vaultProject(), project()]
  save(homeOf(root, store), { open: "not a folder" })
  const { ran, toolkit } = agent(root, { transaction: { store } })
  const [{ result }] = yield* generate(toolkit, [write("a")])
  expect([result._tag, ran]).toEqual(["Unjudged", []])
})
