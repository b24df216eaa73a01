import { expect } from "@effect/vitest"
import { Effect } from "effect"
import * as SqlReplayLog from "../../../src/SqlReplayLog.js"
import { entriesOf, hurried, logOf, openLog, stalled } from "./support.js"

export const writerTests = (test) => {
  test("start at once on an empty database, each with its chain", function* () {
    const names = ["a", "b", "c", "d"]
    yield* Effect.forEach(names, (name) => logOf(name, "x", "y"), { concurrency: "unbounded" })
    expect(yield* SqlReplayLog.chains()).toEqual(names)
    expect(yield* Effect.forEach(names, entriesOf)).toEqual([2, 2, 2, 2])
  })

  test("resume their chain, and write nothing once closed", function* () {
    const closed = yield* logOf("a", "x")
    expect(yield* closed.tagOf("y")).toBe("Unjudged")
    yield* logOf("a", "y", "z")
    expect(yield* entriesOf("a")).toBe(3)
  })

  test("of one chain: one wins, and goes on writing", function* () {
    const racers = Array.from({ length: 5 }, () => openLog("a"))
    const [refusals, winners] = yield* Effect.partition(racers, (open) => open, { concurrency: "unbounded" })
    expect(refusals.map(({ kind }) => kind)).toEqual(["Locked", "Locked", "Locked", "Locked"])
    expect(yield* Effect.flip(openLog("a"))).toMatchObject({ _tag: "ReplayLogError", kind: "Locked" })
    expect([yield* winners[0].tagOf("x"), yield* entriesOf("a")]).toEqual(["Upheld", 1])
  })

  test("renew their claim", function* (sql) {
    yield* hurried(openLog("a"))
    const renewed = Effect.map(sql`SELECT renewed FROM polydeukes_replay_writers`, ([row]) => Number(row.renewed))
    const first = yield* renewed
    expect(yield* Effect.repeat(Effect.delay(renewed, 10), { while: (now) => now === first })).toBeGreaterThan(first)
  })

  test("on another host keep a chain while they renew it, and lose it once silent", function* (sql) {
    yield* logOf("a", "x")
    yield* sql`INSERT INTO polydeukes_replay_writers VALUES ('a', '1-1-a@elsewhere', 1)`
    const renewal = sql`UPDATE polydeukes_replay_writers SET renewed = renewed + 1`
    const renewing = Effect.forever(Effect.delay(renewal, 10))
    expect(yield* Effect.flip(Effect.raceFirst(openLog("a"), renewing))).toMatchObject({ kind: "Locked" })
    yield* hurried(logOf("a", "y"))
    expect(yield* entriesOf("a")).toBe(2)
  })

  test("that were taken for dead are refused, and leave their successor be", function* (sql) {
    const first = yield* stalled(openLog("a"))
    yield* sql`UPDATE polydeukes_replay_writers SET renewed = renewed - 60000`
    const second = yield* hurried(openLog("a"))
    const refusal = { _tag: "Unjudged", reason: expect.stringContaining("another writer") }
    expect(yield* first.check("x")).toMatchObject(refusal)
    expect(yield* second.tagOf("y")).toBe("Upheld")
    expect(yield* first.check("x")).toMatchObject(refusal)
    yield* first.close
    expect([yield* second.tagOf("z"), yield* entriesOf("a")]).toEqual(["Upheld", 2])
  })
}
