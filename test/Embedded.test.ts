import { describe, expect, it } from "@effect/vitest"
import { Effect, TestClock } from "effect"
import { execa } from "execa"
import { existsSync, readFileSync } from "node:fs"
import { join } from "node:path"
import * as Embedded from "../src/Embedded.js"
import { memorySearch } from "../src/index.js"
import { create, forbid, inputOf, judge, judgeDiff, modify, newFileDiff } from "./support/calls.js"
import { project, rows, vaultProject } from "./support/project.js"

const test = (name: string, body, layer = Embedded.layer) =>
  it.effect(name, () => Effect.gen(body).pipe(Effect.provide(layer)))

test("an executable is refused, not ignored", function* () {
  const root = vaultProject()
  expect(yield* judge(root, inputOf(), { executable: "pdks" })).toMatchObject({
    _tag: "Unjudged",
    kind: "InvalidInput"
  })
  expect(yield* Effect.flip(memorySearch({ root, query: "q", executable: "pdks" }))).toMatchObject({
    kind: "InvalidInput"
  })
})

test("rows are dated by the Clock", function* () {
  const root = vaultProject()
  yield* TestClock.setTime(Date.UTC(2030, 0, 2))
  yield* judge(root, inputOf(create("a\tb")))
  expect(readFileSync(join(root, ".polydeukes/roi.log"), "utf8")).toBe(
    "2030-01-02T00:00:00.000Z\tpassed\tcovenant-check\ta b\n"
  )
})

test("a log that cannot be written changes no verdict", function* () {
  const root = vaultProject({ ".polydeukes": "a file" })
  expect((yield* judge(root, inputOf(create("vault/a"))))._tag).toBe("Blocked")
  expect((yield* judge(root, inputOf(create("a"))))._tag).toBe("Upheld")
})

test(
  "a dry run gives the same verdicts and writes nothing",
  function* () {
    const root = project({ "polydeukes.config.json": { protectedPaths: ["vault"], memory: { include: ["*.md"] } } })
    const session = { userMessages: [], toolCalls: [] }
    expect((yield* judge(root, { ...inputOf(create("vault/a")), session }))._tag).toBe("Blocked")
    expect((yield* memorySearch({ root, query: "q" }))._tag).toBe("Empty")
    expect(existsSync(join(root, ".polydeukes"))).toBe(false)
  },
  Embedded.layerWith({ dryRun: true })
)

test(
  "the layer's deadline covers the search's patterns too",
  function* () {
    const supersedes = [{ line: "^(a+)+\\1$", key: "a", direction: "supersedes" }]
    const root = project({
      "polydeukes.config.json": { memory: { include: ["*.md"], supersedes } },
      "a.md": `${"a".repeat(80)}!`
    })
    expect(yield* Effect.flip(memorySearch({ root, query: "aa" }))).toMatchObject({ kind: "Timeout" })
  },
  Embedded.layerWith({ timeout: 200 })
)

describe("files as people save them", () => {
  const savings = {
    CRLF: (text: string) => text.replaceAll("\n", "\r\n"),
    "a BOM": (text: string) => `\uFEFF${text}`,
    "mixed line ends": (text: string) => text.replace(/\n(.*\n)/g, "\r\n$1")
  }
  for (const [name, save] of Object.entries(savings)) {
    test(`a config and a patch with ${name} give the clean verdicts`, function* () {
      const config = `protectedPaths:\n  - clé privée.txt\ndisciplines:\n  - ${JSON.stringify(forbid("^bad$"))}\n`
      const [clean, saved] = [config, save(config)].map((text) => project({ "polydeukes.config.yaml": text }))
      const plain = "--- clé privée.txt\n+++ clé privée.txt\n@@ -1,2 +1,2 @@\n\n-a\n+b\n"
      const rename = "diff --git a/x b/y\nrename from clé privée.txt\nrename to y\n"
      for (const patch of [newFileDiff("clé privée.txt"), newFileDiff("a", "bad"), plain, rename]) {
        const expected = yield* judgeDiff(clean, patch)
        expect(expected._tag).toBe("Blocked")
        expect(yield* judgeDiff(saved, save(patch))).toEqual(expected)
        expect(yield* judgeDiff(saved, Buffer.from(save(patch)))).toEqual(expected)
      }
    })
  }

  test("another encoding is refused by name", function* () {
    for (const encoding of ["latin1", "utf16le"] as const) {
      const root = project({ "polydeukes.config.yaml": Buffer.from("\uFEFFprotectedPaths: [clé]", encoding) })
      expect(yield* judge(root, inputOf(create("a")))).toMatchObject({
        _tag: "Blocked",
        reason: expect.stringContaining("UTF-8")
      })
    }
    expect(yield* judgeDiff(vaultProject(), Buffer.from(newFileDiff("vault/a"), "utf16le"))).toMatchObject({
      _tag: "Unjudged",
      reason: expect.stringContaining("UTF-8")
    })
  })

  test("a broken config with a BOM can be repaired, whether or not the tool kept the BOM", function* () {
    const root = project({ "polydeukes.config.yaml": "\uFEFF[" })
    for (const pre of ["\uFEFF[", "["]) {
      expect((yield* judge(root, inputOf(modify("polydeukes.config.yaml", pre, "{}"))))._tag).toBe("Upheld")
    }
  })
})

it("eight processes appending at once lose and tear no row", async () => {
  const root = vaultProject()
  const writers = Array.from({ length: 8 }, (_, i) => `writer-${i}`)
  const hosts = writers.map((name) =>
    execa(process.execPath, ["test/fixtures/hosts/append.mjs", root, name], { ipc: true, serialization: "json" })
  )
  await Promise.all(hosts.map((host) => host.getOneMessage()))
  await Promise.all(hosts.map((host) => host.sendMessage("go").then(() => host)))
  const expected = writers.flatMap((name) =>
    Array.from({ length: 500 }, (_, i) => `passed covenant-check ${name}/${i}/${"x".repeat(5000)}`)
  )
  expect(
    rows(root)
      .map((row) => row.join(" "))
      .sort()
  ).toEqual(expected.sort())
})
