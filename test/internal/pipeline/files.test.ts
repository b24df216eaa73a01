import { describe, expect } from "@effect/vitest"
import { Effect } from "effect"
import { execa } from "execa"
import * as fs from "node:fs"
import { join } from "node:path"
import * as Evidence from "../../../src/Evidence.js"
import { changeFile } from "../../../src/internal/pipeline/files.js"
import { bin } from "../../support/calls.js"
import { put, read, run, test } from "../../support/pipeline.js"
import { vaultProject } from "../../support/project.js"

const hasPrlimit = fs.existsSync("/usr/bin/prlimit")

const identity = (root: string, name: string) => {
  const { mode, uid, gid } = fs.statSync(join(root, name))
  return { mode, uid, gid }
}

describe("file.write", () => {
  test("keeps the mode, the owner, and every link to the file", function* () {
    const root = vaultProject({ a: "old", b: "old and long" })
    fs.chmodSync(join(root, "a"), 0o751)
    if (process.getuid() === 0) fs.chownSync(join(root, "a"), 1234, 4321)
    fs.symlinkSync("a", join(root, "soft"))
    fs.linkSync(join(root, "b"), join(root, "hard"))
    const before = identity(root, "a")
    expect((yield* run(root, [put("soft", "new"), put("b", "new")])).status).toBe("Succeeded")
    expect([identity(root, "a"), read(root, "a"), read(root, "hard")]).toEqual([before, "new", "new"])
    expect(fs.lstatSync(join(root, "soft")).isSymbolicLink()).toBe(true)
  })

  test("does not follow a link that appears once the evidence is built", function* () {
    const repoRoot = vaultProject({ "vault/key": "secret" })
    const input = yield* Evidence.write({ repoRoot, path: "door/key", content: "x" })
    fs.symlinkSync("vault", join(repoRoot, "door"))
    const action = yield* changeFile({ args: { path: "door/key" }, options: { repoRoot } }, input, (file) => ({ file }))
    expect((yield* Effect.flip(action)).reason).toContain("changed while it was being judged")
  })
})

describe.runIf(hasPrlimit)("when files may not pass 4,096 bytes", () => {
  const limited = (cwd: string, ...args: Array<string>) =>
    Effect.promise(() =>
      execa("prlimit", ["--fsize=4096", bin("pdks-effect"), "run", "p.json", "--engine", "embedded", ...args], {
        cwd,
        reject: false
      })
    )

  for (const [name, old] of [
    ["plain", "old"],
    ["linked", "old"],
    ["linked", "o".repeat(9000)],
    ["new/folder/file", "old"]
  ]) {
    test(`a failed write of ${name}, beside ${old.length} old bytes, leaves everything as it was`, function* () {
      const pipeline = { type: "Pipeline", steps: [put(name, "n".repeat(8000))] }
      const root = vaultProject({ "p.json": pipeline, plain: old, linked: old, ".polydeukes/roi.log": "" })
      fs.chmodSync(join(root, "plain"), 0o640)
      fs.linkSync(join(root, "linked"), join(root, "hard"))
      const state = () => [fs.readdirSync(root), identity(root, "plain"), read(root, "plain"), read(root, "hard")]
      const before = state()
      // A file that cannot be saved in the history first is not written at all.
      expect(yield* limited(root)).toMatchObject({
        exitCode: old.length > 4096 ? 3 : 1,
        stdout: expect.stringContaining("EFBIG")
      })
      expect(yield* limited(root, "--transaction=false")).toMatchObject({ exitCode: 1 })
      expect(state()).toEqual(before)
    })
  }

  test("an entry that does not fit is Unjudged, and leaves no half line", function* () {
    const root = vaultProject({ "p.json": { type: "Pipeline", steps: [put("a", "n".repeat(8000))] } })
    expect(yield* limited(root, "--log", "log")).toMatchObject({
      exitCode: 3,
      stdout: expect.stringContaining("EFBIG")
    })
    const types = read(root, "log")
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line).type)
    expect([types, read(root, "a")]).toEqual([[undefined, "start", "end"], undefined])
  })
})
