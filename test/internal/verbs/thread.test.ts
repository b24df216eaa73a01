import { Effect, Option } from "effect"
import { expect, it } from "vitest"
import * as Embedded from "../../../src/Embedded.js"
import { create, inputOf, judge } from "../../support/calls.js"
import { vaultProject } from "../../support/project.js"

const check = judge(vaultProject(), inputOf(create("a")))
const engine = Effect.provide(Embedded.layerWith({ dryRun: true }))

it.each([1, "unbounded"] as const)("a timer ends many checks at a concurrency of %s", async (concurrency) => {
  let done = 0
  const counted = Effect.tap(check, () => void done++)
  const all = Effect.replicateEffect(counted, 10_000, { concurrency })
  const result = await Effect.runPromise(engine(Effect.timeoutOption(all, 1)))
  expect([Option.isNone(result), done < 10_000]).toEqual([true, true])
})

it("checks still run under runSync, however many there are", () => {
  const outcomes = Effect.runSync(engine(Effect.replicateEffect(check, 1000)))
  expect(outcomes.filter(({ _tag }) => _tag === "Upheld")).toHaveLength(1000)
})
