import { describe, expect } from "@effect/vitest"
import { Effect, Logger } from "effect"
import * as fs from "node:fs"
import * as ReplayLog from "../../../src/ReplayLog.js"
import { create, inputOf, judge, judgeDiff } from "../../support/calls.js"
import { vaultProject } from "../../support/project.js"
import { hashOf, linesOf, logOf, open, recording, replaying, test } from "../../support/replay.js"

describe("verify", () => {
  test("names the first bad entry, and no writer adds to it", function* () {
    const path = yield* logOf("a", "vault/b", "c")
    const [header, a, b, c] = linesOf(path)
    for (const lines of [
      [a, b.replace(/"outcome":{.*?}/, '"outcome":{"_tag":"Upheld","advisories":""}'), c],
      [a, b.replace("vault/b", "vault/x"), c],
      [a, b.replace("{", '{"note":1,'), c],
      [a, b.slice(0, 50), c],
      [a, b.replace('"args":{', `"args":{"deep":${"[".repeat(100_000)}${"]".repeat(100_000)},`), c],
      [a, `${'{"type":'.repeat(100_000)}1${"}".repeat(100_000)}`, c],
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
      expect(warnings).toEqual(isTorn ? [expect.stringContaining("unfinished line")] : [])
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
