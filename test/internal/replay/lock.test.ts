import { describe, expect } from "@effect/vitest"
import { Effect, Layer } from "effect"
import * as fs from "node:fs"
import { hostname } from "node:os"
import { join } from "node:path"
import * as Embedded from "../../../src/Embedded.js"
import * as ReplayLog from "../../../src/ReplayLog.js"
import { newLog, open, recording, test } from "../../support/replay.js"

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

  // Only Linux tells when a process has started.
  if (process.platform === "linux") {
    test("of a dead writer is taken although another process now has its id", function* () {
      const path = newLog()
      fs.mkdirSync(`${path}.lock/${process.pid}-1-a@${hostname()}`, { recursive: true })
      yield* open(path)
      expect(fs.readdirSync(join(path, ".."))).toEqual(["run.jsonl"])
    })
  }

  test("of another host is not taken", function* () {
    const path = newLog()
    fs.mkdirSync(`${path}.lock/99999999-1-a@not-${hostname()}`, { recursive: true })
    expect((yield* Effect.flip(open(path))).reason).toContain(`remove ${path}.lock`)
  })
})
