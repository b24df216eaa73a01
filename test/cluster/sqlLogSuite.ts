// What the SQL log does on any database. `npm test` runs it on sql.js, and `test:cluster` on the real drivers.
import { NodeContext } from "@effect/platform-node"
import { SqlClient, SqlError } from "@effect/sql"
import { describe, expect, it } from "@effect/vitest"
import { Clock, Duration, Effect, Exit, Layer, Scope, Stream } from "effect"
import { existsSync, readFileSync, statSync } from "node:fs"
import { join } from "node:path"
import * as Embedded from "../../src/Embedded.js"
import { Covenant, memorySearch } from "../../src/index.js"
import * as ReplayLog from "../../src/ReplayLog.js"
import * as SqlReplayLog from "../../src/SqlReplayLog.js"
import { create, inputOf, judge } from "../support/calls.js"
import { project, vaultProject, write } from "../support/project.js"

/** A writer of the chain, which lives until it is closed or the test ends. */
export const openLog = Effect.fnUntraced(function* (chain: string, options = {}) {
  const scope = yield* Effect.acquireRelease(Scope.make(), (scope) => Scope.close(scope, Exit.void))
  const layer = Layer.provide(SqlReplayLog.layer({ chain, ...options }), Embedded.layer)
  const services = yield* Layer.buildWithScope(layer, scope)
  const root = vaultProject({ "docs/a.md": "# Alpha\n\nbeta\n" })
  const check = (path: string, text?: string) => Effect.provide(judge(root, inputOf(create(path, text))), services)
  const tagOf = (path: string) => Effect.map(check(path), ({ _tag }) => _tag)
  return { root, services, check, tagOf, close: Scope.close(scope, Exit.void) }
})

export const entriesOf = (chain: string) => Effect.map(SqlReplayLog.verify({ chain }), ({ entries }) => entries)

const logOf = (chain: string, ...paths: Array<string>) =>
  Effect.scoped(Effect.tap(openLog(chain), ({ check }) => Effect.forEach(paths, (path) => check(path))))

const exported = (chain: string) => {
  const path = join(project(), "new folder", "run.jsonl")
  return Effect.as(SqlReplayLog.exportTo({ chain, path }), path)
}

/** The client, with each statement of the log passed through `intercept`. */
const intercepting = (sql, intercept) => {
  const reserve = Effect.map(sql.reserve, (connection) => ({
    executeValues: (text, parameters) => intercept(connection.executeValues(text, parameters), text)
  }))
  const client = new Proxy(sql, { get: (target, key) => (key === "reserve" ? reserve : target[key]) })
  return Effect.provideService(SqlClient.SqlClient, client)
}

/** A writer whose next entries meet the faults that are pushed to `faults`. */
const openFaultyLog = Effect.fnUntraced(function* (options = {}) {
  const faults = []
  const intercept = (statement, text) =>
    text.includes("INTO polydeukes_replay_log") && faults.length > 0 ? faults.shift()(statement) : statement
  return { ...(yield* intercepting(yield* SqlClient.SqlClient, intercept)(openLog("a", options))), faults }
})

const lostConnection = new SqlError.SqlError({ message: "failed", cause: new Error("the connection was lost") })

/** Shortens the pauses between looks at a claim, and between its renewals, but no deadline. */
const hurried = (effect) => {
  const clock = Clock.make()
  const sleep = (pause) => clock.sleep(Duration.lessThan(pause, "3 seconds") ? Duration.times(pause, 0.02) : pause)
  return Effect.withClock(effect, Object.assign(Object.create(clock), { sleep }))
}

/** `newDatabase` gives a client's layer for an empty database. */
export const sqlLogSuite = (newDatabase) => {
  const test = (name: string, body) =>
    it.live(name, () =>
      Effect.flatMap(SqlClient.SqlClient, (sql) => Effect.gen(() => body(sql))).pipe(
        Effect.scoped,
        Effect.provide(Layer.merge(newDatabase(), NodeContext.layer))
      )
    )

  describe("entries", () => {
    test("are those of a file, with the same hash, and export to one", function* () {
      const { root, services } = yield* openLog("a")
      const run = Effect.all([
        judge(root, inputOf(create("free"))),
        judge(root, inputOf(create("vault/a"))),
        Effect.ignore(memorySearch({ root, query: "beta" }))
      ])
      const path = join(project(), "run.jsonl")
      yield* Effect.provide(run, Layer.provide(ReplayLog.layer({ path }), Embedded.layer))
      yield* Effect.provide(run, services)

      const { hash } = yield* ReplayLog.verify({ path })
      expect(yield* SqlReplayLog.verify({ chain: "a", expect: hash })).toEqual({ entries: 3, hash })
      const copy = yield* exported("a")
      expect(yield* ReplayLog.verify({ path: copy })).toMatchObject({ entries: 3, hash, tornBytes: 0 })
      expect(statSync(copy).mode & 0o777).toBe(0o600)
    })

    test("keep NULs, lone surrogates, line ends and megabytes", function* () {
      const texts = [
        "a\0b",
        "\ud800 \udc00",
        "\uFEFFé 😀\r\n\u2028",
        "'; -- \\u0000 $1 ?",
        "é".repeat(3_000_000),
        "end"
      ]
      const { check } = yield* openLog("wörker '1'; --")
      for (const text of texts) expect((yield* check("a", text))._tag).toBe("Upheld")
      expect(yield* entriesOf("wörker '1'; --")).toBe(texts.length)
      const [, ...lines] = readFileSync(yield* exported("wörker '1'; --"), "utf8")
        .split("\n")
        .slice(0, -1)
      const stored = lines.map((line) => JSON.parse(line).request.input.toolCalls[0].fileChange.post)
      expect(stored.map((text, index) => text === texts[index])).not.toContain(false)
    })

    test("of a burst form one chain, which is read in pages", function* (sql) {
      const { tagOf } = yield* openLog("a")
      const paths = Array.from({ length: 520 }, (_, index) => `file${index}`)
      expect(new Set(yield* Effect.forEach(paths, tagOf, { concurrency: "unbounded" }))).toEqual(new Set(["Upheld"]))
      const pages = []
      const counted = intercepting(sql, (statement) => Effect.tap(statement, (rows) => void pages.push(rows.length)))
      expect([yield* counted(entriesOf("a")), Math.max(...pages)]).toEqual([520, 500])
    })

    test("are judged again", function* () {
      const { root } = yield* logOf("a", "free", "later/a", "vault/a")
      write(root, { "polydeukes.config.yaml": "protectedPaths: [vault, later]\n" })
      const rejudged = yield* Stream.runCollect(SqlReplayLog.rejudge({ chain: "a", repoRoot: root })).pipe(
        Effect.provide(Embedded.layerWith({ dryRun: true }))
      )
      expect([...rejudged].map(({ entry, recorded, current }) => [entry, recorded._tag, current._tag])).toEqual([
        [1, "Upheld", "Upheld"],
        [2, "Upheld", "Blocked"],
        [3, "Blocked", "Blocked"]
      ])
    })

    test("outlive the rollback of a caller's transaction, or are not permitted", function* (sql) {
      const isSqlite = sql.onDialectOrElse({ sqlite: () => true, orElse: () => false })
      const { check, tagOf } = yield* openLog("a", { timeout: isSqlite ? "1 second" : undefined })
      const outcome = yield* Effect.flip(sql.withTransaction(Effect.flatMap(check("a"), Effect.fail)))
      // SQLite has one writer, and that is the caller.
      if (isSqlite) expect(outcome).toMatchObject({ _tag: "Unjudged", reason: expect.stringContaining("transaction") })
      else expect(outcome._tag).toBe("Upheld")
      expect([yield* tagOf("b"), yield* entriesOf("a")]).toEqual(["Upheld", isSqlite ? 1 : 2])
    })
  })

  describe("writers", () => {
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
      const first = yield* openLog("a")
      yield* sql`DELETE FROM polydeukes_replay_writers`
      const second = yield* openLog("a")
      const refusal = { _tag: "Unjudged", reason: expect.stringContaining("another writer") }
      expect(yield* first.check("x")).toMatchObject(refusal)
      expect(yield* second.tagOf("y")).toBe("Upheld")
      expect(yield* first.check("x")).toMatchObject(refusal)
      yield* first.close
      expect([yield* second.tagOf("z"), yield* entriesOf("a")]).toEqual(["Upheld", 2])
    })
  })

  describe("faults", () => {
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
        [SqlReplayLog.verify({ chain: "a", expected: "0" }), "write expect"],
        [openLog(undefined), "options.chain"],
        [openLog(""), "options.chain"],
        [openLog("a\0"), "options.chain"],
        [openLog("c", { timeOut: 5 }), "write timeout"],
        [openLog("c", { timeout: "soon" }), "timeout must be a duration"]
      ]
      for (const [use, reason] of cases) expect((yield* Effect.flip(use)).reason).toContain(reason)
      expect([readFileSync(path, "utf8"), existsSync(`${path}.new`)]).toEqual(["mine", false])
      expect(yield* SqlReplayLog.chains()).toEqual(["a"])
    })
  })

  test("the first stored form of the tables opens", function* (sql) {
    const dump = readFileSync(new URL("./fixtures/tables-1.sql", import.meta.url), "utf8")
    for (const statement of dump.split(";\n").slice(0, -1)) yield* sql.unsafe(statement)
    expect(yield* entriesOf("worker-1")).toBe(2)
    yield* logOf("worker-1", "x")
    expect(yield* entriesOf("worker-1")).toBe(3)
  })
}
