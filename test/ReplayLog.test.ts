import { FileSystem } from "@effect/platform"
import { NodeContext } from "@effect/platform-node"
import { SystemError } from "@effect/platform/Error"
import * as JSONSchema from "@effect/schema/JSONSchema"
import { describe, expect, it } from "@effect/vitest"
import canonicalize from "canonicalize"
import { Chunk, Effect, Layer, Logger, Stream, TestClock } from "effect"
import { createHash } from "node:crypto"
import * as fs from "node:fs"
import { hostname } from "node:os"
import { join } from "node:path"
import * as Embedded from "../src/Embedded.js"
import { checkChangeSet, Covenant, guard, memorySearch, Upheld } from "../src/index.js"
import { Line } from "../src/internal/replay/format.js"
import * as ReplayLog from "../src/ReplayLog.js"
import * as TestSpawner from "../src/TestSpawner.js"
import { create, inputOf, judge, judgeDiff, newFileDiff, shell } from "./support/calls.js"
import { project, vaultProject, write } from "./support/project.js"

const test = (name: string, body) => it.effect(name, () => Effect.provide(Effect.gen(body), NodeContext.layer))

const newLog = () => join(project(), "run.jsonl")
const recording = (path: string, engine = Embedded.layer) =>
  Effect.provide(Layer.provide(ReplayLog.layer({ path }), engine))
const replaying = (path: string) => Effect.provide(ReplayLog.layerReplay({ path }))
const open = (path: string) => recording(path)(Effect.void)
const linesOf = (path: string) => fs.readFileSync(path, "utf8").split("\n").slice(0, -1)
const hashOf = (path: string) => Effect.map(ReplayLog.verify({ path }), ({ hash }) => hash)

const logOf = (...names: Array<string>) => {
  const [root, path] = [vaultProject(), newLog()]
  return Effect.forEach(names, (name) => judge(root, inputOf(create(name)))).pipe(recording(path), Effect.as(path))
}

it("schema/replay-log.json is what the code generates", async () => {
  await expect(`${JSON.stringify(JSONSchema.make(Line), null, 2)}\n`).toMatchFileSnapshot("../schema/replay-log.json")
})

describe("recording", () => {
  test("an entry is in the file, chained as documented, before the caller goes on", function* () {
    const [root, path] = [vaultProject(), newLog()]
    const [header, line] = yield* judge(root, inputOf(shell(`rm '${root}/vault' 100% \ud800`))).pipe(
      Effect.map(() => linesOf(path).map((text) => JSON.parse(text))),
      recording(path)
    )
    const sha = (json) => createHash("sha256").update(canonicalize(json)).digest("hex")
    const request = { enforce: "block", input: inputOf(shell("rm '%root/vault' 100%0025 %d800")) }
    const outcome = { _tag: "Blocked", reason: "rm mentions protected path vault without read-only proof\n" }
    expect(header).toEqual({ format: "polydeukes-effect/replay-log", version: 1 })
    expect(line.hash).toBe(sha({ previous: sha(header), entry: { type: "check", request, outcome } }))
  })

  test("equal runs have equal hashes at other times, in other roots and through a link", function* () {
    const hashIn = (root: string, real: string, timestampMs: number, text = "go") =>
      Effect.gen(function* () {
        const path = newLog()
        const session = { userMessages: [{ text, timestampMs }], toolCalls: [] }
        yield* TestClock.setTime(timestampMs)
        yield* Effect.all([
          judge(root, { ...inputOf(create(`${real}/vault/a`), shell(`ls ${root}/src`)), session }),
          judgeDiff(root, "", { configLayer: "missing.yaml" })
        ]).pipe(recording(path))
        expect(linesOf(path)[2]).toContain(`${real}/missing.yaml`)
        return yield* hashOf(path)
      })
    const [first, second, link] = [vaultProject(), vaultProject(), join(project(), "link")]
    fs.symlinkSync(second, link)
    const hash = yield* hashIn(first, first, 1)
    expect(yield* hashIn(link, second, 2)).toBe(hash)
    expect(yield* hashIn(first, first, 1, "stop")).not.toBe(hash)
  })

  test("only its owner may read it, also if it was there", function* () {
    const path = yield* logOf("a")
    expect(fs.statSync(path).mode & 0o777).toBe(0o600)
    fs.chmodSync(path, 0o664)
    yield* open(path)
    expect(fs.statSync(path).mode & 0o777).toBe(0o600)
  })

  test("concurrent fibers keep the chain whole", function* () {
    const [root, path] = [vaultProject(), newLog()]
    const checks = Array.from({ length: 300 }, (_, i) => judge(root, inputOf(create(`f${i}`))))
    yield* Effect.all(checks, { concurrency: "unbounded" }).pipe(recording(path))
    expect(yield* ReplayLog.verify({ path })).toMatchObject({ entries: 300, tornBytes: 0 })
  })

  test("a full disk is Unjudged, and leaves no half line", function* () {
    const [root, path] = [vaultProject(), newLog()]
    let isFull = false
    const error = new SystemError({ module: "FileSystem", method: "write", reason: "Unknown", description: "ENOSPC" })
    const filling = (file) =>
      Object.assign(Object.create(file), {
        writeAll: (line) => (isFull ? Effect.zipRight(file.writeAll(line.subarray(0, 9)), error) : file.writeAll(line))
      })
    yield* Effect.gen(function* () {
      isFull = true
      expect(yield* judgeDiff(root, "")).toMatchObject({ _tag: "Unjudged", reason: expect.stringContaining("ENOSPC") })
      expect((yield* Effect.flip(memorySearch({ root, query: "a" }))).reason).toContain("ENOSPC")
      isFull = false
      expect((yield* judgeDiff(root, ""))._tag).toBe("Upheld")
    }).pipe(
      recording(path),
      Effect.updateService(FileSystem.FileSystem, (real) => ({
        ...real,
        open: (...args) => Effect.map(real.open(...args), filling)
      }))
    )
    expect(yield* ReplayLog.verify({ path })).toMatchObject({ entries: 1, tornBytes: 0 })
  })

  test("once the file is removed, no guarded action runs", function* () {
    const [repoRoot, path] = [vaultProject(), newLog()]
    const error = yield* Effect.sync(() => fs.rmSync(path)).pipe(
      Effect.zipRight(guard(Effect.die("it ran"), checkChangeSet({ repoRoot, diff: "" }))),
      Effect.flip,
      recording(path)
    )
    expect(error._tag).toBe("Unjudged")
  })

  test("a crash of the engine is recorded", function* () {
    const path = newLog()
    yield* TestSpawner.script(Effect.die("boom")).pipe(
      Effect.zipRight(Effect.provide(judgeDiff(".", ""), ReplayLog.layer({ path }))),
      Effect.provide(TestSpawner.layer)
    )
    expect(JSON.parse(linesOf(path)[1]).outcome).toMatchObject({
      _tag: "Unjudged",
      reason: expect.stringContaining("boom")
    })
  })

  test("a file that is no log, or of a later version, is left as it is", function* () {
    const later = '{"format":"polydeukes-effect/replay-log","version":2,"more":1}\n'
    for (const [text, kind] of [
      ["notes", "NotALog"],
      ['{"a":1}\n{"b', "NotALog"],
      ["x".repeat(200_000), "NotALog"],
      [later, "Version"]
    ]) {
      const folder = project({ file: text })
      const path = join(folder, "file")
      const { mode } = fs.statSync(path)
      expect((yield* Effect.flip(open(path))).kind).toBe(kind)
      expect([fs.readFileSync(path, "utf8"), fs.statSync(path).mode, fs.readdirSync(folder)]).toEqual([
        text,
        mode,
        ["file"]
      ])
    }
    expect((yield* Effect.flip(open(project()))).reason).toContain("not a regular file")
  })
})

describe("the lock", () => {
  test("refuses a second writer, also under another name, until the first has closed", function* () {
    const [path, alias] = [newLog(), newLog()]
    fs.symlinkSync(path, alias)
    const error = yield* recording(path)(Effect.flip(open(alias)))
    expect(error).toMatchObject({ kind: "Locked", reason: expect.stringContaining(`process ${process.pid}`) })
    yield* open(alias)
    expect(fs.readdirSync(join(path, ".."))).toEqual(["run.jsonl"])
  })

  test("has exactly one winner among the contenders for a stale one", function* () {
    for (let round = 0; round < 20; round++) {
      const path = newLog()
      fs.mkdirSync(`${path}.lock/99999999-1-a@${hostname()}`, { recursive: true })
      const contenders = Array.from({ length: 6 }, () =>
        Layer.build(Layer.provide(ReplayLog.layer({ path }), Embedded.layer))
      )
      const [losers, winners] = yield* Effect.scoped(Effect.partition(contenders, (each) => each, { concurrency: 6 }))
      expect([winners.length, losers.map(({ kind }) => kind)]).toEqual([1, Array(5).fill("Locked")])
    }
  })

  test("of another host is not taken", function* () {
    const path = newLog()
    fs.mkdirSync(`${path}.lock/99999999-1-a@not-${hostname()}`, { recursive: true })
    expect((yield* Effect.flip(open(path))).reason).toContain(`remove ${path}.lock`)
  })
})

describe("verify", () => {
  test("names the first bad entry, and no writer adds to it", function* () {
    const path = yield* logOf("a", "vault/b", "c")
    const [header, a, b, c] = linesOf(path)
    for (const lines of [
      [a, b.replace(/"outcome":{.*?}/, '"outcome":{"_tag":"Upheld","advisories":""}'), c],
      [a, b.replace("vault/b", "vault/x"), c],
      [a, b.replace("{", '{"note":1,'), c],
      [a, b.slice(0, 50), c],
      [a, c, b],
      [a, c],
      [a, a]
    ]) {
      fs.writeFileSync(path, `${[header, ...lines].join("\n")}\n`)
      expect(yield* Effect.flip(ReplayLog.verify({ path }))).toMatchObject({ kind: "Broken", entry: 2 })
      expect((yield* Effect.flip(open(path))).kind).toBe("Broken")
    }
  })

  test("a log cut at any byte keeps its whole entries, and the next writer carries on", function* () {
    const [root, path] = [vaultProject(), yield* logOf("a", "é")]
    const whole = fs.readFileSync(path)
    const ends = [...whole.keys()].filter((i) => whole[i] === 10)
    const cuts = [0, 1, ...ends.flatMap((end) => [end - 1, end, end + 1]), whole.lastIndexOf("é") + 1]
    for (const cut of cuts) {
      fs.writeFileSync(path, whole.subarray(0, cut))
      const warnings = []
      const logger = Logger.make(({ message }) => warnings.push(String(message)))
      yield* judgeDiff(root, "").pipe(recording(path), Effect.provide(Logger.replace(Logger.defaultLogger, logger)))
      const isTorn = cut > 0 && !ends.includes(cut) && !ends.includes(cut - 1)
      expect(warnings).toEqual(isTorn ? [expect.stringContaining("torn")] : [])
      const entries = ends.slice(1).filter((end) => end <= cut).length + 1
      expect(yield* ReplayLog.verify({ path })).toMatchObject({ entries, tornBytes: 0 })
    }
  })

  test("reads a log saved with a BOM and CRLF", function* () {
    const path = yield* logOf("a", "b")
    const hash = yield* hashOf(path)
    fs.writeFileSync(path, `\uFEFF${linesOf(path).join("\r\n")}\r\n\r\n`)
    expect(yield* ReplayLog.verify({ path, expect: hash })).toEqual({ entries: 2, hash, tornBytes: 0 })
  })

  // Never write this fixture again: it stands for the logs that users keep.
  test("opens the saved log of version 1", function* () {
    const path = "test/fixtures/replay/v1.jsonl"
    expect(yield* hashOf(path)).toBe("edf743376511e96a4df1e92af990150615787c9ae9916ead699ea1e503d8de6f")
    const blocked = yield* replaying(path)(judge("/elsewhere", inputOf(create("/elsewhere/vault/key"))))
    expect(blocked).toEqual({ _tag: "Blocked", reason: "write would modify protected path /elsewhere/vault/key\n" })
  })
})

describe("layerReplay", () => {
  test("gives equal requests their outcomes in order, and nothing else", function* () {
    const [root, path] = [vaultProject(), newLog()]
    const ask = judge(root, inputOf(create("a")))
    const protect = Effect.sync(() => write(root, { "polydeukes.config.yaml": "protectedPaths: [a]" }))
    const live = yield* recording(path)(Effect.all([ask, Effect.zipRight(protect, ask)]))
    expect(live.map(({ _tag }) => _tag)).toEqual(["Upheld", "Blocked"])
    const strangers = [judge(root, inputOf(create("b"))), judge(root, inputOf(create("a")), { enforce: "advise" })]
    const lacking = { _tag: "Unjudged", kind: "NotFound" }
    const replayed = yield* replaying(path)(Effect.all([...strangers, ask, ask, ask]))
    expect(replayed).toMatchObject([lacking, lacking, ...live, lacking])
  })

  test("answers searches", function* () {
    const root = project({ "polydeukes.config.yaml": "memory: { include: ['*.md'] }", "a.md": "# Release\n\nsteps\n" })
    const path = newLog()
    const search = (query: string) => Effect.merge(memorySearch({ root, query }))
    const live = yield* recording(path)(Effect.forEach(["release", "zebra"], search))
    const replayed = yield* replaying(path)(Effect.forEach(["release", "zebra", "other"], search))
    expect(replayed.map(({ _tag }) => _tag)).toEqual(["Found", "Empty", "Unavailable"])
    expect(JSON.parse(JSON.stringify(replayed.slice(0, 2)))).toEqual(JSON.parse(JSON.stringify(live)))
  })
})

describe("rejudge", () => {
  test("shows the judge exactly what was judged", function* () {
    const [repoRoot, path] = [vaultProject(), newLog()]
    const args = JSON.parse(`{"z":"\\ud800","__proto__":{"b":1,"a":"%root ${repoRoot}/x"},"a":2}`)
    const input = { userMessages: [], subagentSpawns: [], toolCalls: [{ args, name: "t" }] }
    const diffs = [Buffer.from(newFileDiff("a", "caf\xe9"), "latin1"), Buffer.from(`\uFEFF${newFileDiff("a", "é\r")}`)]
    yield* recording(path)(Effect.all([judge(repoRoot, input), ...diffs.map((diff) => judgeDiff(repoRoot, diff))]))
    const seen = []
    const check = ({ input, diff }) =>
      Effect.as(
        Effect.sync(() => seen.push(Buffer.from(diff ?? JSON.stringify(input)))),
        new Upheld({ advisories: "" })
      )
    yield* Effect.provideService(Stream.runDrain(ReplayLog.rejudge({ path, repoRoot })), Covenant.Covenant, { check })
    expect(seen.slice(1)).toEqual([Buffer.from(JSON.stringify(input)), ...diffs])

    fs.writeFileSync(path, fs.readFileSync(path, "utf8").replace('"b":1', '"b":2'))
    expect((yield* Effect.flip(ReplayLog.verify({ path }))).entry).toBe(1)
  })

  test("moves absolute paths to the present root", function* () {
    const [root, path] = [vaultProject(), newLog()]
    yield* recording(path)(judge(root, inputOf(create(`${root}/vault/a`))))
    const all = yield* Stream.runCollect(ReplayLog.rejudge({ path, repoRoot: vaultProject() })).pipe(
      Effect.provide(Embedded.layerWith({ dryRun: true }))
    )
    const { recorded, current } = Chunk.unsafeHead(all)
    expect([current._tag, current.reason]).toEqual(["Blocked", recorded.reason])
  })
})
