import { expect } from "@effect/vitest"
import { Effect, Layer, Stream } from "effect"
import { readFileSync, statSync } from "node:fs"
import { join } from "node:path"
import * as Embedded from "../../../src/Embedded.js"
import { checkCovenant, memorySearch } from "../../../src/index.js"
import { collectingReceipts, recordApproval } from "../../../src/internal/verbs/receipts.js"
import * as ReplayLog from "../../../src/ReplayLog.js"
import * as SqlReplayLog from "../../../src/SqlReplayLog.js"
import { create, inputOf, judge } from "../../support/calls.js"
import { project, write } from "../../support/project.js"
import { entriesOf, exported, intercepting, logOf, openLog, rejudged } from "./support.js"

export const entryTests = (test) => {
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
    const texts = ["a\0b", "\ud800 \udc00", "\uFEFFé 😀\r\n\u2028", "'; -- \\u0000 $1 ?", "é".repeat(3_000_000), "end"]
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
    expect((yield* rejudged(root)).map(({ entry, recorded, current }) => [entry, recorded._tag, current._tag])).toEqual(
      [
        [1, "Upheld", "Upheld"],
        [2, "Upheld", "Blocked"],
        [3, "Blocked", "Blocked"]
      ]
    )
  })

  test("that a rejudging adds are not judged again", function* () {
    const { root, services, check } = yield* openLog("a")
    yield* Effect.forEach(["a", "b"], (path) => check(path))
    const checks = Stream.take(SqlReplayLog.rejudge({ chain: "a", repoRoot: root }), 10)
    expect(yield* Effect.provide(Stream.runCount(checks), services)).toBe(2)
    expect(yield* entriesOf("a")).toBe(4)
  })

  test("keep redacted files out, and hold approvals", function* (sql) {
    const { root, services } = yield* openLog("a", { redact: ["key"] })
    const input = inputOf(create("vault/key", "hunter2"))
    const receipts = []
    yield* collectingReceipts(Effect.provide(Effect.flip(checkCovenant({ repoRoot: root, input })), services), receipts)
    yield* recordApproval(receipts)
    const rows = yield* sql`SELECT line FROM polydeukes_replay_log WHERE entry > 0 ORDER BY entry`
    expect(rows.map(({ line }) => JSON.parse(line).type)).toEqual(["check", "approval"])
    expect([JSON.stringify(rows).includes("hunter2"), yield* entriesOf("a")]).toEqual([false, 2])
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

  test("the first stored form of the tables opens", function* (sql) {
    const dump = readFileSync(new URL("../fixtures/tables-1.sql", import.meta.url), "utf8")
    for (const statement of dump.split(";\n").slice(0, -1)) yield* sql.unsafe(statement)
    expect(yield* entriesOf("worker-1")).toBe(2)
    yield* logOf("worker-1", "x")
    expect(yield* entriesOf("worker-1")).toBe(3)
  })
}
