import { SqlClient, SqlError } from "@effect/sql"
import { expect } from "@effect/vitest"
import { Effect, identity, Layer } from "effect"
import { existsSync, readFileSync } from "node:fs"
import { join } from "node:path"
import * as Embedded from "../../../src/Embedded.js"
import { Covenant } from "../../../src/index.js"
import * as ReplayLog from "../../../src/ReplayLog.js"
import * as SqlReplayLog from "../../../src/SqlReplayLog.js"
import { create, inputOf, judge } from "../../support/calls.js"
import { project } from "../../support/project.js"
import { entriesOf, exported, intercepting, logOf, openLog, rejudged } from "./support.js"

/** A writer whose next entries meet the faults that are pushed to `faults`. */
const openFaultyLog = Effect.fnUntraced(function* (options = {}) {
  const faults = []
  const intercept = (statement, text) =>
    text.includes("INTO polydeukes_replay_log") && faults.length > 0 ? faults.shift()(statement) : statement
  return { ...(yield* intercepting(yield* SqlClient.SqlClient, intercept)(openLog("a", options))), faults }
})

const lostConnection = new SqlError.SqlError({ message: "failed", cause: new Error("the connection was lost") })

export const faultTests = (test) => {
  test("an entry that is not stored is Unjudged, and the next is logged", function* () {
    const { check, tagOf, faults } = yield* openFaultyLog()
    faults.push(() => Effect.fail(lostConnection))
    expect(yield* check("x")).toMatchObject({ _tag: "Unjudged", reason: expect.stringContaining("was lost") })
    expect([yield* tagOf("y"), yield* entriesOf("a")]).toEqual(["Upheld", 1])
  })

  test("a commit whose answer is lost does not fork the chain", function* () {
    const { tagOf, faults } = yield* openFaultyLog()
    faults.push((insert) => Effect.zipRight(insert, Effect.fail(lostConnection)))
    expect([yield* tagOf("x"), yield* tagOf("y"), yield* entriesOf("a")]).toEqual(["Unjudged", "Upheld", 2])
  })

  test("nor does one that arrives just before the next entry", function* () {
    const { tagOf, faults } = yield* openFaultyLog()
    let late
    faults.push((insert) => ((late = insert), Effect.fail(lostConnection)))
    faults.push((insert) => Effect.zipRight(late, insert))
    expect([yield* tagOf("x"), yield* tagOf("y"), yield* entriesOf("a")]).toEqual(["Unjudged", "Upheld", 2])
  })

  test("a history that is stored in pieces is whole after each of these", function* () {
    const { root, services, faults } = yield* openFaultyLog()
    const fail = () => Effect.fail(lostConnection)
    const toolCalls = []
    for (const fault of [identity, identity, fail, identity, Effect.flatMap(fail), identity, identity]) {
      faults.push(fault)
      toolCalls.push({ name: "read", args: { text: String(toolCalls.length).repeat(2000) } })
      yield* Effect.provide(
        judge(root, { ...inputOf(create("x")), session: { userMessages: [], toolCalls } }),
        services
      )
    }
    expect((yield* rejudged(root)).map(({ current }) => current._tag)).toEqual(Array(6).fill("Upheld"))
  })

  test("a hang fails all the calls that wait, at one deadline", function* () {
    const { tagOf, faults } = yield* openFaultyLog({ timeout: "2 seconds" })
    const answer = yield* Effect.makeLatch()
    faults.push(() => Effect.uninterruptible(Effect.zipRight(answer.await, Effect.fail(lostConnection))))
    const tags = yield* Effect.forEach(["x", "y", "z"], tagOf, { concurrency: 3 })
    yield* answer.open
    expect(tags).toEqual(["Unjudged", "Unjudged", "Unjudged"])
    expect([yield* tagOf("x"), yield* entriesOf("a")]).toEqual(["Upheld", 1])
  })

  test("a call that is interrupted leaves its entry", function* () {
    const asked = yield* Effect.makeLatch()
    const stuck = Layer.succeed(Covenant.Covenant, { check: () => Effect.zipRight(asked.open, Effect.never) })
    const log = Layer.provide(SqlReplayLog.layer({ chain: "a" }), Layer.merge(Embedded.layer, stuck))
    yield* Effect.provide(Effect.raceFirst(judge(".", inputOf(create("x"))), asked.await), log)
    expect(yield* entriesOf("a")).toBe(1)
  })

  test("nothing is permitted once the table is gone, or the chain is cut", function* (sql) {
    const { check, tagOf } = yield* openLog("a")
    yield* Effect.forEach(["x", "y"], tagOf)
    yield* sql`DELETE FROM polydeukes_replay_log WHERE entry = 2`
    expect(yield* check("z")).toMatchObject({ _tag: "Unjudged", reason: expect.stringContaining("lost entries") })
    expect(yield* tagOf("z")).toBe("Unjudged")
    yield* sql`DROP TABLE polydeukes_replay_log`
    expect(yield* tagOf("z")).toBe("Unjudged")
  })

  test("a changed or missing row is found, and the chain is exported but not written to", function* (sql) {
    yield* Effect.forEach(["a", "b"], (chain) => logOf(chain, "x", "vault/y", "z"))
    yield* sql`UPDATE polydeukes_replay_log SET line = replace(line, 'vault/y', 'other/y') WHERE chain = 'a'`
    yield* sql`DELETE FROM polydeukes_replay_log WHERE chain = 'b' AND entry = 2`
    for (const chain of ["a", "b"]) {
      const uses = [entriesOf(chain), openLog(chain), ReplayLog.verify({ path: yield* exported(chain) })]
      for (const use of uses) expect(yield* Effect.flip(use)).toMatchObject({ kind: "Broken", entry: 2 })
    }
  })

  test("a wrong chain, hash, option or file is refused by name", function* () {
    yield* logOf("a", "x")
    const path = join(project({ "taken.jsonl": "mine" }), "taken.jsonl")
    const cases = [
      [entriesOf("b"), 'the chain "b"'],
      [SqlReplayLog.exportTo({ chain: "b", path: `${path}.new` }), 'the chain "b"'],
      [SqlReplayLog.exportTo({ chain: "a", path }), "already exists"],
      [SqlReplayLog.verify({ chain: "a", expect: "0" }), "not the expected hash"],
      [SqlReplayLog.verify({ chain: "a", expected: "0" }), "did you mean expect?"],
      [openLog(undefined), "options.chain"],
      [openLog(""), "options.chain"],
      [openLog("a\0"), "options.chain"],
      [openLog("c", { timeOut: 5 }), "did you mean timeout?"],
      [openLog("c", { timeout: "soon" }), "timeout must be a duration"]
    ]
    for (const [use, reason] of cases) expect((yield* Effect.flip(use)).reason).toContain(reason)
    expect([readFileSync(path, "utf8"), existsSync(`${path}.new`)]).toEqual(["mine", false])
    expect(yield* SqlReplayLog.chains()).toEqual(["a"])
  })
}
