import { describe, expect } from "@effect/vitest"
import canonicalize from "canonicalize"
import { Deferred, Duration, Effect, Fiber, Layer, Stream, TestClock } from "effect"
import { createHash } from "node:crypto"
import * as fs from "node:fs"
import { join } from "node:path"
import { checkChangeSet, checkCovenant, Covenant, guard, Memory, verdict } from "../src/index.js"
import { collectingReceipts, recordApproval } from "../src/internal/verbs/receipts.js"
import { withHostDeadline } from "../src/internal/verbs/hostDeadline.js"
import * as ReplayLog from "../src/ReplayLog.js"
import * as TestSpawner from "../src/TestSpawner.js"
import { create, inputOf, judge, judgeDiff, shell } from "./support/calls.js"
import { project, vaultProject } from "./support/project.js"
import { hashOf, linesOf, logOf, newLog, open, recording, rejudged, test } from "./support/replay.js"

describe("recording", () => {
  test("a service that outlives its log is Unjudged, and writes to no file that took the descriptor", function* () {
    const [root, path, other] = [vaultProject(), newLog(), newLog()]
    const services = yield* recording(path)(Effect.context())
    const descriptors = Array.from({ length: 20 }, () => fs.openSync(other, "a"))
    const outcome = yield* Effect.provide(judge(root, inputOf(create("a"))), services)
    descriptors.forEach((descriptor) => fs.closeSync(descriptor))
    expect(outcome).toMatchObject({ _tag: "Unjudged", reason: expect.stringContaining("closed") })
    expect([linesOf(path).length, fs.readFileSync(other, "utf8")]).toEqual([1, ""])
  })

  test("an entry is in the file, chained as documented, before the caller goes on", function* () {
    const [root, path] = [vaultProject(), newLog()]
    const [header, line] = yield* judge(root, inputOf(shell(`rm '${root}/vault' 100% \ud800`))).pipe(
      Effect.map(() => linesOf(path).map((text) => JSON.parse(text))),
      recording(path)
    )
    const sha = (json) => createHash("sha256").update(canonicalize(json)).digest("hex")
    const request = { enforce: "block", input: inputOf(shell("rm '%root/vault' 100%0025 %d800")) }
    const outcome = {
      _tag: "Blocked",
      reason: "rm mentions protected path vault without read-only proof\n",
      findings: line.outcome.findings
    }
    expect(header).toEqual({ format: "polydeukes-effect/replay-log", version: 3 })
    expect(line.hash).toBe(
      sha({ previous: sha({ ...header, version: 1 }), entry: { type: "check", request, outcome } })
    )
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

  test("an interrupted check leaves one entry, which names a host's deadline if that was the cause", function* () {
    const [path, asked] = [newLog(), yield* Deferred.make()]
    const hang = () => Effect.zipRight(Deferred.succeed(asked, true), Effect.never)
    const engine = Layer.merge(
      Layer.succeed(Covenant.Covenant, { check: hang }),
      Layer.succeed(Memory.Memory, { search: hang })
    )
    yield* Effect.gen(function* () {
      const stopped = yield* Effect.fork(judgeDiff(".", ""))
      yield* Effect.zipRight(Deferred.await(asked), Fiber.interrupt(stopped))
      const late = yield* Effect.fork(Effect.flip(withHostDeadline(judgeDiff(".", ""), Duration.seconds(1))))
      yield* Effect.zipRight(TestClock.adjust(1000), Fiber.join(late))
    }).pipe(recording(path, engine))
    expect(
      linesOf(path)
        .slice(1)
        .map((line) => JSON.parse(line).outcome.kind)
    ).toEqual(["Signal", "Timeout"])
  })

  test("an approval is an entry of its own, and permits nothing if it cannot be written", function* () {
    const [repoRoot, path] = [vaultProject(), newLog()]
    const receipts = []
    yield* Effect.gen(function* () {
      yield* collectingReceipts(verdict(checkCovenant({ repoRoot, input: inputOf(create("vault/a")) })), receipts)
      yield* judgeDiff(repoRoot, "")
      yield* recordApproval(receipts)
    }).pipe(recording(path))
    expect(JSON.parse(linesOf(path)[3])).toMatchObject({ type: "approval", entry: 1 })
    expect(yield* rejudged(path, repoRoot)).toEqual(["Blocked", "Upheld"])
    expect((yield* Effect.flip(recordApproval(receipts)))._tag).toBe("Unjudged")
  })

  test("a misspelt or malformed option is refused by name", function* () {
    const path = yield* logOf("a")
    for (const [attempt, complaint] of [
      [ReplayLog.verify({ path, expected: "0" }), "did you mean expect?"],
      [Stream.runDrain(ReplayLog.rejudge({ path, repoRoot: ".", config_layer: "a" })), "did you mean configLayer?"],
      [Effect.provide(Effect.void, ReplayLog.layerReplay({ Path: path })), "did you mean path?"],
      [recording(path, undefined, { redacted: [".env"] })(Effect.void), "did you mean redact?"],
      [recording(path, undefined, { redact: ".env" })(Effect.void), "options.redact"],
      [recording(path, undefined, { redact: ["/home/a/.env"] })(Effect.void), "below the root"]
    ]) {
      expect((yield* Effect.flip(attempt)).reason).toContain(complaint)
    }
    expect((yield* ReplayLog.verify({ path, label: "mine" })).entries).toBe(1)
  })

  test("a file that is no log, or of a later version, is left as it is", function* () {
    const later = '{"format":"polydeukes-effect/replay-log","version":4,"more":1}\n'
    for (const [text, kind] of [
      ["notes", "NotALog"],
      ['{"a":1}\n{"b', "NotALog"],
      ["x".repeat(200_000), "NotALog"],
      [later.replace('4,"more":1', '"2"'), "NotALog"],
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

test("a rejudging that is recorded in the log that it reads stops at the entries that were there", function* () {
  const [repoRoot, path] = [vaultProject(), newLog()]
  const calls = [..."abcd"].map((name) => create(name, name.repeat(200_000)))
  yield* recording(path)(Effect.forEach(calls, (call) => judge(repoRoot, inputOf(call))))
  expect(yield* recording(path)(Stream.runCount(Stream.take(ReplayLog.rejudge({ path, repoRoot }), 10)))).toBe(4)
})
