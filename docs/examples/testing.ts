// Tests code that asks the judge, with scripted answers and a test clock instead of a pdks.
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as TestClock from "effect/TestClock"
import * as TestContext from "effect/TestContext"
import assert from "node:assert/strict"
import { checkChangeSet, guard } from "polydeukes-effect"
import * as TestSpawner from "polydeukes-effect/TestSpawner"

const merge = (diff: string) =>
  Effect.succeed("merged").pipe(
    guard(checkChangeSet({ repoRoot: ".", diff, timeout: "2 seconds" })),
    Effect.catchTags({
      Blocked: ({ reason }) => Effect.succeed(`refused: ${reason}`),
      Unjudged: ({ kind }) => Effect.succeed(`not judged: ${kind}`)
    })
  )

const test = Effect.gen(function* () {
  yield* TestSpawner.script(TestSpawner.upheld(), TestSpawner.blocked("frozen"), TestSpawner.hang)
  const answers = [yield* merge("first"), yield* merge("second")]
  const slow = yield* Effect.fork(merge("third"))
  yield* TestClock.adjust("2 seconds")
  answers.push(yield* Fiber.join(slow))

  assert.deepEqual(answers, ["merged", "refused: frozen", "not judged: Timeout"])
  assert.equal((yield* TestSpawner.calls).length, 3)
  return answers
})

console.log(await test.pipe(Effect.provide([TestSpawner.layer, TestContext.TestContext]), Effect.runPromise))
