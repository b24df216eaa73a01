// Measures logged checks a second, and failover, on a PostgreSQL server of its own with durable commits.
//
//   npm run build && npx tsx test/cluster/bench.ts
//
// Most of the time goes in waiting for the cluster's timers. FAILOVERS=1 kills one worker under each setting, not three.
import { NodeRuntime } from "@effect/platform-node"
import { Duration, Effect, Fiber } from "effect"
import { deepStrictEqual } from "node:assert"
import { mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { median, note } from "../bench/measure.js"
import { newDatabase } from "./database.js"
import { quickFailover, startFleet } from "./fleet.js"
import { startPostgres } from "./postgres.js"
import { start } from "./processes.js"

const [checks, rounds] = [1000, 5]
const failovers = Number(process.env.FAILOVERS ?? 3)

const scratch = mkdtempSync(join(tmpdir(), "pdks-bench-"))
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }))

const newCheckout = () => {
  const root = mkdtempSync(join(scratch, "checkout-"))
  writeFileSync(join(root, "polydeukes.config.yaml"), "protectedPaths: [vault]\n")
  return root
}

const secondsOf = (work) => Effect.map(Effect.timed(work), ([duration]) => Duration.toSeconds(duration))

const summary = (values: Array<number>, unit: string) => {
  const [middle, least, most] = [median(values), Math.min(...values), Math.max(...values)].map((value) =>
    Number(value.toPrecision(3))
  )
  return `${middle} ${unit} (median of ${values.length}; ${least} to ${most})`
}

const checksASecond = Effect.fnUntraced(function* (url: string, chains: Array<string>) {
  const writers = yield* Effect.forEach(chains, (chain) => start("./writer.ts", [url, chain, newCheckout()]))
  const expectAll = (answer: string) =>
    Effect.forEach(writers, ({ next }) => Effect.map(next, (actual) => deepStrictEqual(actual, answer)))
  const sendAll = (message) => Effect.forEach(writers, ({ send }) => send(message))
  const round = Effect.zipRight(sendAll(checks), expectAll("logged"))
  // The first round only warms up.
  yield* Effect.all([expectAll("connected"), sendAll("open"), expectAll("open"), round])
  const times = yield* Effect.replicateEffect(secondsOf(round), rounds)
  return times.map((seconds) => (checks * chains.length) / seconds)
}, Effect.scoped)

/** From the kill of a worker that is about to write, to the survivor's answer at the client. */
const failoverSeconds = Effect.fnUntraced(function* (url: string, settings) {
  const { workers, write, checkoutOf, nextPaused } = yield* startFleet(
    url,
    Array.from({ length: 24 }, newCheckout),
    settings
  )
  const call = yield* Effect.fork(write(checkoutOf("one"), "notes.md", "before the write"))
  const victim = workers[yield* nextPaused]
  const letOn = Effect.flatMap(nextPaused, (survivor) => workers[survivor].send("go on"))
  return yield* secondsOf(Effect.all([victim.kill, letOn, Fiber.join(call)]))
}, Effect.scoped)

Effect.gen(function* () {
  const server = yield* Effect.acquireRelease(Effect.promise(startPostgres), ({ remove }) => Effect.promise(remove))
  for (const chains of [["one"], ["one", "two"]]) {
    const rates = yield* checksASecond(yield* newDatabase(server), chains)
    note(`logged checks of a 2 KB edit, ${chains.length} of 2 workers`, summary(rates, "a second"))
  }
  for (const [name, settings] of Object.entries({ default: {}, quick: quickFailover })) {
    const database = Effect.suspend(() => newDatabase(server))
    const failover = Effect.flatMap(database, (url) => failoverSeconds(url, settings))
    note(`failover with the ${name} settings`, summary(yield* Effect.replicateEffect(failover, failovers), "s"))
  }
}).pipe(Effect.scoped, NodeRuntime.runMain)
