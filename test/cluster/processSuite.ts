import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { vaultProject } from "../support/project.js"
import { clientOf } from "./database.js"
import { start } from "./processes.js"
import { entriesOf } from "./log/support.js"

/** `newAddress` gives the address of an empty database. */
export const processSuite = (newAddress) =>
  it.scopedLive("processes race for the tables and for a chain, and a killed one's chain is resumed", () =>
    Effect.gen(function* () {
      const [address, root] = [yield* newAddress, vaultProject()]
      const connect = (chain) => Effect.tap(start("./writer.ts", [address, chain, root]), ({ next }) => next)
      const ask = (writers, message) =>
        Effect.forEach(writers, ({ send, next }) => Effect.zipRight(send(message), next), { concurrency: 3 })
      const [first, second, other, restarted] = yield* Effect.forEach(["a", "a", "b", "a"], connect, { concurrency: 4 })

      const answers = yield* ask([first, second, other], "open")
      expect([answers.slice(0, 2).sort(), answers[2]]).toEqual([["Locked", "open"], "open"])
      const winner = answers[0] === "open" ? first : second
      expect(yield* ask([winner, other], 200)).toEqual(["logged", "logged"])

      yield* winner.kill
      expect([yield* ask([restarted], "open"), yield* ask([restarted], 5)]).toEqual([["open"], ["logged"]])
      expect(yield* Effect.provide(Effect.forEach(["a", "b"], entriesOf), clientOf(address))).toEqual([205, 200])
    })
  )
