import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { expect, it } from "vitest"
import { Covenant } from "../../../../src/Covenant.js"
import * as Embedded from "../../../../src/Embedded.js"
import { judgeTurn } from "../../../../src/internal/workspace/history/turn.js"
import { planStep } from "../../../../src/internal/workspace/steps/plan.js"
import * as Rules from "../../../../src/Rules.js"
import { Blocked, Unjudged } from "../../../../src/Verdict.js"
import { attempt, repository, sh } from "../../../Transaction/support.js"

const config = Rules.toConfig([Rules.requires({ when: ["api"], oneOf: ["CHANGES"], id: "logged" })])

const ruled = () => repository({ "polydeukes.config.yaml": config, api: "1\n" })

const changed = async () => {
  const root = ruled()
  await attempt(root, "echo 2 > api")
  return root
}

/** Judges the whole history as one turn, and gives the findings or the failure. */
const endTurn = (repoRoot: string, conversation?: string, judge: Layer.Layer<Covenant> = Embedded.layer) =>
  planStep({ repoRoot, tool: "end of turn", conversation }).pipe(
    Effect.flatMap((planned) => judgeTurn(planned, { segment: 1, offset: 0 }, { repoRoot })),
    Effect.merge,
    Effect.provide(judge),
    Effect.runPromise
  )

it("judges only the steps of its own conversation", async () => {
  const root = await changed()
  expect([await endTurn(root, "other"), await endTurn(root)]).toMatchObject([[], [{ rule: "logged" }]])
})

it("compares each file with its version from before the turn's first step", async () => {
  const root = await changed()
  await attempt(root, "echo 1 > api")
  expect(await endTurn(root)).toEqual([])
})

it("leaves out what git has brought", async () => {
  const root = ruled()
  sh(root, "git switch -qc theirs; echo 2 > api; git commit -qam theirs; git switch -q main")
  await attempt(root, "git merge -q theirs")
  expect(await endTurn(root)).toEqual([])
})

it("is Unjudged if the config no longer loads", async () => {
  const root = await changed()
  sh(root, "echo '[' > polydeukes.config.yaml")
  expect(await endTurn(root)).toMatchObject({ _tag: "Unjudged" })
})

it.each([
  new Unjudged({ kind: "Timeout", reason: "no answer" }),
  new Blocked({ reason: "no answer", findings: [], fault: "Evaluation" })
])("is Unjudged if the judge is $_tag by a fault", async (failure) => {
  const judge = Layer.succeed(Covenant, { check: () => Effect.fail(failure) })
  expect(await endTurn(await changed(), undefined, judge)).toMatchObject({ _tag: "Unjudged", reason: "no answer" })
})
