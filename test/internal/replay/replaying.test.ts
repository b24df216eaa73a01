import { describe, expect } from "@effect/vitest"
import { Chunk, Effect, Stream } from "effect"
import * as fs from "node:fs"
import * as Embedded from "../../../src/Embedded.js"
import { Covenant, memorySearch, Upheld } from "../../../src/index.js"
import { versionsNote } from "../../../src/internal/verbs/fileVersions.js"
import * as ReplayLog from "../../../src/ReplayLog.js"
import { create, inputOf, judge, judgeDiff, newFileDiff } from "../../support/calls.js"
import { project, vaultProject, write } from "../../support/project.js"
import { logOf, newLog, recording, rejudged, replaying, test } from "../../support/replay.js"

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

  test("answers a diff whether or not the files that rules read come with it", function* () {
    const [root, path] = [vaultProject(), newLog()]
    const [a, b] = [newFileDiff("a"), newFileDiff("vault/b")]
    const [aWithFiles, bWithFiles] = yield* Effect.forEach([a, b], (diff) =>
      Effect.map(versionsNote(diff, undefined, { list: "x" }), (note) => diff + note)
    )
    const live = yield* recording(path)(Effect.all([judgeDiff(root, a), judgeDiff(root, bWithFiles)]))
    expect(live.map(({ _tag }) => _tag)).toEqual(["Upheld", "Blocked"])
    expect(yield* replaying(path)(Effect.all([judgeDiff(root, aWithFiles), judgeDiff(root, b)]))).toEqual(live)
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
    expect(seen).toEqual([Buffer.from(JSON.stringify(input)), ...diffs])

    fs.writeFileSync(path, fs.readFileSync(path, "utf8").replace('"b":1', '"b":2'))
    expect((yield* Effect.flip(ReplayLog.verify({ path }))).entry).toBe(1)
  })

  test("fails for a config that does not load, even if the log has no checks", function* () {
    const [root, path] = [vaultProject(), yield* logOf()]
    expect(yield* rejudged(path, root)).toEqual([])
    expect((yield* Effect.flip(rejudged(path, root, "gone.yaml"))).reason).toContain("gone.yaml")
    write(root, { "polydeukes.config.yaml": "protectedPaths: 1" })
    expect(yield* Effect.flip(rejudged(path, root))).toMatchObject({ _tag: "Unjudged", kind: "InvalidInput" })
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
