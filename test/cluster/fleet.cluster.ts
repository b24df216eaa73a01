import { afterAll, expect, it } from "@effect/vitest"
import { Effect, Fiber, Stream } from "effect"
import { execa } from "execa"
import { existsSync } from "node:fs"
import { join } from "node:path"
import { NodeContext } from "@effect/platform-node"
import { Blocked } from "polydeukes-effect"
import * as Embedded from "polydeukes-effect/Embedded"
import * as SqlReplayLog from "polydeukes-effect/SqlReplayLog"
import { vaultProject, write as writeFiles } from "../support/project.js"
import { clientOf, newDatabase } from "./database.js"
import { quickPolls, startFleet } from "./fleet.js"
import { startPostgres } from "./postgres.js"

const server = await startPostgres()
afterAll(server.remove)

// So many that each worker is given some.
const newCheckouts = () => Array.from({ length: 24 }, () => vaultProject())

/** Verifies every chain, and gives the verdicts on a path that each one holds. */
const verdictsOn = (url: string, path: string) =>
  Effect.gen(function* () {
    const verdicts = {}
    for (const chain of yield* SqlReplayLog.chains()) {
      yield* SqlReplayLog.verify({ chain })
      const checks = yield* Stream.runCollect(SqlReplayLog.rejudge({ chain, repoRoot: vaultProject() }))
      verdicts[chain] = [...checks].flatMap(({ subject, recorded }) => (subject.endsWith(path) ? recorded._tag : []))
    }
    return verdicts
  }).pipe(Effect.provide([clientOf(url), Embedded.layerWith({ dryRun: true }), NodeContext.layer]))

it.scopedLive("a worker is killed between Upheld and the write: the survivor judges again", () =>
  Effect.gen(function* () {
    const url = yield* newDatabase(server)
    const { workers, startWorker, write, checkoutOf, nextPaused, stopPausing } = yield* startFleet(
      url,
      newCheckouts(),
      quickPolls
    )
    const checkout = checkoutOf("one")
    for (const name of ["one", "two"]) {
      const paths = ["a", "b", "c", "d", "e", "f"]
      const writers = yield* Effect.forEach(paths, (path) => write(checkoutOf(name), path), { concurrency: 6 })
      expect(new Set(writers).size).toBe(1)
    }

    const call = yield* Effect.fork(write(checkout, "schema.sql", "before the write"))
    const victim = yield* nextPaused
    const survivor = victim === "one" ? "two" : "one"
    writeFiles(checkout, { "polydeukes.config.yaml": "protectedPaths: [schema.sql]\n" })
    yield* workers[victim].kill
    // A survivor that was wrongly permitted must write and fail the test, not wait for ever.
    yield* stopPausing

    const refusal = yield* Effect.flip(Fiber.join(call))
    expect(refusal).toBeInstanceOf(Blocked)
    expect(refusal.findings).toMatchObject([{ level: "block", path: "schema.sql" }])
    expect(existsSync(join(checkout, "schema.sql"))).toBe(false)
    expect(yield* write(checkout, "free")).toBe(survivor)

    yield* startWorker(victim)
    expect(yield* verdictsOn(url, "schema.sql")).toEqual({ [victim]: ["Upheld"], [survivor]: ["Blocked"] })
  })
)

it.scopedLive("the database stops: nothing runs unlogged, and the call ends once it is back", () =>
  Effect.gen(function* () {
    const url = yield* newDatabase(server)
    const { workers, write, checkoutOf, nextPaused, stopPausing } = yield* startFleet(url, newCheckouts(), quickPolls)
    const file = join(checkoutOf("one"), "notes.md")
    const call = yield* Effect.fork(write(checkoutOf("one"), "notes.md", "before the check"))
    const worker = workers[yield* nextPaused]

    yield* Effect.promise(server.stop)
    yield* worker.send("go on")
    // It is back at the same stage, so its check was refused and is being retried.
    const retrying = workers[yield* nextPaused]
    const wasWritten = existsSync(file)
    yield* Effect.promise(server.start)
    expect(wasWritten).toBe(false)

    yield* retrying.send("go on")
    yield* stopPausing
    const writer = yield* Fiber.join(call)
    expect([existsSync(file), (yield* verdictsOn(url, "notes.md"))[writer]?.at(-1)]).toEqual([true, "Upheld"])
  })
)

it("the example runs", async () => {
  const env = { DATABASE_URL: await Effect.runPromise(newDatabase(server)) }
  const { stdout } = await execa({ env, preferLocal: true })`tsx docs/examples/cluster/main.ts`
  expect(stdout.match(/\.md: written by worker-[12]$/gm)).toHaveLength(8)
  expect(stdout.match(/schema\.sql: Blocked by \S+$/gm)).toHaveLength(4)
  const counts = [...stdout.matchAll(/^worker-[12]: (\d+) sound entries/gm)].map(([, count]) => Number(count))
  expect([counts.length, counts[0] + counts[1]]).toEqual([2, 12])
})
