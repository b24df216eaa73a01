// What another program can do to a log that the hashes do not cover.
import { expect } from "@effect/vitest"
import { Effect, Layer } from "effect"
import fs from "node:fs"
import { syncBuiltinESMExports } from "node:module"
import { vi } from "vitest"
import { Covenant, Memory } from "../../../src/index.js"
import * as ReplayLog from "../../../src/ReplayLog.js"
import { judgeDiff } from "../../support/calls.js"
import { vaultProject } from "../../support/project.js"
import { linesOf, logOf, newLog, open, recording, test } from "../../support/replay.js"

const meddlings = {
  "appended to": (path: string) => fs.appendFileSync(path, "note\n"),
  "replaced with a copy": (path: string) => {
    fs.copyFileSync(path, `${path}.copy`)
    fs.renameSync(`${path}.copy`, path)
  }
}

for (const [name, meddle] of Object.entries(meddlings)) {
  test(`a check is Unjudged once the open log has been ${name}`, function* () {
    const [root, path] = [vaultProject(), newLog()]
    const outcome = yield* Effect.sync(() => meddle(path)).pipe(Effect.zipRight(judgeDiff(root, "")), recording(path))
    expect(outcome).toMatchObject({ _tag: "Unjudged", reason: expect.stringContaining("something else has changed") })
  })
}

const damages = {
  "a time that is no text": (text: string) => text.replace(/"time":"[^"]*"/, '"time":5'),
  "a byte that is not UTF-8": (text: string) => text.replace('"time":"', '"time":"\xff'),
  "a finished line that is cut short": (text: string) => `${text.slice(0, -20)}\n`
}

for (const [name, damage] of Object.entries(damages)) {
  test(`an entry with ${name} is broken, and no writer removes it`, function* () {
    const path = yield* logOf("a")
    const damaged = damage(fs.readFileSync(path, "latin1"))
    fs.writeFileSync(path, damaged, "latin1")
    expect(yield* Effect.flip(ReplayLog.verify({ path }))).toMatchObject({ kind: "Broken", entry: 1 })
    expect([(yield* Effect.flip(open(path))).kind, fs.readFileSync(path, "latin1")]).toEqual(["Broken", damaged])
  })
}

test("a header with an unknown key is of a later version", function* () {
  const path = yield* logOf("a")
  fs.writeFileSync(path, `${linesOf(path).join("\n").replace("}", ',"more":1}')}\n`)
  expect((yield* Effect.flip(open(path))).kind).toBe("Version")
})

test("a line that a full disk cuts short is removed, so that the log can go on", function* () {
  const [root, path] = [vaultProject(), newLog()]
  const fillDisk = Effect.sync(() => {
    const spy = vi.spyOn(fs, "writeSync").mockImplementation((file) => {
      spy.mockRestore()
      syncBuiltinESMExports()
      fs.writeSync(file, '{"type"')
      throw new Error("ENOSPC")
    })
    syncBuiltinESMExports()
  })
  const check = judgeDiff(root, "")
  const outcomes = yield* recording(path)(Effect.zipRight(fillDisk, Effect.all([check, check])))
  expect(outcomes).toMatchObject([{ _tag: "Unjudged" }, { _tag: "Upheld" }])
  expect(yield* ReplayLog.verify({ path })).toMatchObject({ entries: 1 })
})

test("a verdict that no reader would accept is Unjudged, and is not written", function* () {
  const path = newLog()
  const malformed = { _tag: "Upheld", advisories: "", findings: [{ rule: "a", level: "warn", message: "" }] }
  const engine = Layer.merge(
    Layer.succeed(Covenant.Covenant, { check: () => Effect.succeed(malformed as never) }),
    Layer.succeed(Memory.Memory, { search: () => Effect.die("no search is made") })
  )
  expect(yield* recording(path, engine)(judgeDiff(vaultProject(), ""))).toMatchObject({ _tag: "Unjudged" })
  expect(yield* ReplayLog.verify({ path })).toMatchObject({ entries: 0 })
})
