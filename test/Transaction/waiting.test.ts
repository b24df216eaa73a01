import { expect, it } from "@effect/vitest"
import { Deferred, Effect, Exit, Fiber, Logger, Option, TestClock } from "effect"
import { execFileSync } from "node:child_process"
import { existsSync } from "node:fs"
import { afterEach, vi } from "vitest"
import * as Embedded from "../../src/Embedded.js"
import { project } from "../support/project.js"
import { once } from "../support/waits.js"
import { exists, read, repository, script, sh, transaction } from "./support.js"

const test = (name: string, body) => it.effect(name, () => Effect.provide(Effect.gen(body), Embedded.layer))

afterEach(() => vi.unstubAllEnvs())

/** Puts a git on the PATH that hangs once the file `slow` exists, and then makes the file `hanging`. */
const slowGit = () => {
  const [bin, git] = [project(), execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim()]
  const text = `#!/bin/sh\nif test -e "${bin}/slow"; then touch "${bin}/hanging"; exec sleep 300; fi\nexec ${git} "$@"`
  sh(bin, `cat > git <<'END'\n${text}\nEND\nchmod +x git`)
  vi.stubEnv("PATH", `${bin}:${process.env.PATH}`)
  return { bin, hangs: once(() => existsSync(`${bin}/hanging`)) }
}

/** Moves the clock on until the fiber has ended, since each step of its work sets a timer of its own. */
const outwait = <A, E>(fiber: Fiber.RuntimeFiber<A, E>, step) =>
  Effect.gen(function* () {
    while (Option.isNone(yield* Fiber.poll(fiber))) {
      yield* TestClock.adjust(step)
      yield* Effect.promise(() => new Promise((resolve) => setTimeout(resolve, 200)))
    }
    return yield* Fiber.await(fiber)
  })

test("a git that hangs in the checkpoint meets its deadline, and nothing runs", function* () {
  const [root, { bin, hangs }] = [repository(), slowGit()]
  sh(bin, "touch slow")
  const fiber = yield* Effect.fork(Effect.flip(transaction(root, script(root, "touch ran"), { timeout: "5 seconds" })))
  yield* hangs
  yield* TestClock.adjust("4 seconds")
  expect(Option.isNone(yield* Fiber.poll(fiber))).toBe(true)
  yield* TestClock.adjust("1 second")
  expect([yield* Fiber.join(fiber), exists(root, "ran")]).toMatchObject([{ kind: "Timeout" }, false])
})

test("an interruption does not wait for a git that hangs in the review, and leaves the step pending", function* () {
  const [root, { bin, hangs }] = [repository(), slowGit()]
  const fiber = yield* Effect.fork(
    transaction(root, script(root, `rm vault/key; touch '${bin}/slow'`), { timeout: "1 day" })
  )
  yield* hangs
  yield* Effect.fork(Fiber.interrupt(fiber))
  expect(Exit.isInterrupted(yield* outwait(fiber, "1 second"))).toBe(true)
  sh(bin, "rm slow")
  expect(yield* Effect.flip(transaction(root, Effect.void))).toMatchObject({
    reason: expect.stringContaining("recover --undo")
  })
})

test("the files go back even if git hangs in the review", function* () {
  const [root, { bin, hangs }] = [repository(), slowGit()]
  const fiber = yield* Effect.fork(
    Effect.flip(transaction(root, script(root, `rm vault/key; git tag new; touch '${bin}/slow'`)))
  )
  yield* hangs
  const refusal = yield* Effect.flatten(outwait(fiber, "1 minute"))
  expect([refusal, read(root, "vault/key")]).toMatchObject([
    { kind: "Timeout", reason: expect.stringContaining("stays pending") },
    "secret\n"
  ])
})

test("a second transaction says what it waits for, and its wait can be interrupted", function* () {
  const [root, said] = [repository(), [] as Array<string>]
  const [started, done] = [yield* Deferred.make<void>(), yield* Deferred.make<void>()]
  const first = yield* Effect.fork(
    transaction(root, Effect.zipRight(Deferred.succeed(started, undefined), Deferred.await(done)))
  )
  yield* Deferred.await(started)
  const logger = Logger.replace(
    Logger.defaultLogger,
    Logger.make(({ message }) => said.push(String(message)))
  )
  const second = yield* Effect.fork(
    Effect.provide(Effect.timeoutOption(transaction(root, script(root, "touch ran")), "1 hour"), logger)
  )
  yield* TestClock.adjust("1 hour")
  expect([(yield* Fiber.join(second))._tag, said, exists(root, "ran")]).toEqual([
    "None",
    [expect.stringContaining("waiting for another command")],
    false
  ])
  yield* Deferred.succeed(done, undefined)
  yield* Fiber.join(first)
  expect((yield* transaction(root, script(root, "touch ran"))).changes).toHaveLength(1)
})
