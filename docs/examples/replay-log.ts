// Records two checks, answers them again with no engine, and tries a new rule on them.
import { FileSystem } from "@effect/platform"
import { NodeContext, NodeRuntime } from "@effect/platform-node"
import { Console, Effect, Layer, Stream } from "effect"
import assert from "node:assert/strict"
import { checkCovenant, verdict } from "polydeukes-effect"
import * as Embedded from "polydeukes-effect/Embedded"
import * as Evidence from "polydeukes-effect/Evidence"
import * as ReplayLog from "polydeukes-effect/ReplayLog"

const program = Effect.gen(function* () {
  const fs = yield* FileSystem.FileSystem
  const repoRoot = yield* fs.makeTempDirectoryScoped()
  const config = `${repoRoot}/polydeukes.config.yaml`
  const path = `${repoRoot}/.polydeukes/replay.jsonl`
  yield* fs.writeFileString(config, "protectedPaths: [secrets]\n")

  const agent = Effect.forEach(["migrations/001.sql", "secrets/key"], (file) =>
    Evidence.write({ repoRoot, path: file, content: "new\n" }).pipe(
      Effect.flatMap((input) => verdict(checkCovenant({ repoRoot, input }))),
      Effect.map(({ _tag }) => `${file} ${_tag}`)
    )
  )

  const recorded = yield* Effect.provide(agent, Layer.provide(ReplayLog.layer({ path }), Embedded.layer))
  const { entries, hash } = yield* ReplayLog.verify({ path })
  yield* Console.log(`recorded: ${recorded.join(", ")}\n${entries} entries, hash ${hash}`)
  assert.deepEqual(recorded, ["migrations/001.sql Upheld", "secrets/key Blocked"])

  const replayed = yield* Effect.provide(agent, ReplayLog.layerReplay({ path }))
  yield* Console.log(`replayed: ${replayed.join(", ")}`)
  assert.deepEqual(replayed, recorded)

  yield* fs.writeFileString(config, "protectedPaths: [secrets, migrations]\n")
  const changes = yield* ReplayLog.rejudge({ path, repoRoot }).pipe(
    Stream.filter(({ recorded, current }) => recorded._tag !== current._tag),
    Stream.map(({ subject, current }) => `${subject} would be ${current._tag}`),
    Stream.tap(Console.log),
    Stream.runCollect,
    Effect.provide(Embedded.layerWith({ dryRun: true }))
  )
  assert.deepEqual([...changes], ["write migrations/001.sql would be Blocked"])
})

program.pipe(Effect.scoped, Effect.provide(NodeContext.layer), NodeRuntime.runMain)
