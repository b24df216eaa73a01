import { NodeContext } from "@effect/platform-node"
import { it } from "@effect/vitest"
import { Effect } from "effect"
import * as Embedded from "../../../../src/Embedded.js"
import { checkChangeSet, verdict } from "../../../../src/index.js"
import { readDiff } from "../../../../src/internal/engine/diff/reader.js"

export const test = (name: string, body) =>
  it.live(name, () => Effect.gen(body).pipe(Effect.provide([Embedded.layer, NodeContext.layer])))

export const text = (diff) => Effect.map(diff, (bytes) => Buffer.from(bytes).toString())

export const changes = (diff) =>
  Effect.map(text(diff), (patch) =>
    readDiff(patch).toolCalls.map(({ args, fileChange: change }) => `${change?.kind ?? "binary"} ${args.file_path}`)
  )

export const reason = (diff) => Effect.map(Effect.flip(diff), (error) => `${error._tag}: ${error.reason}`)

export const verdictOn = (repoRoot: string, diff, options = {}) =>
  verdict(Effect.flatMap(diff, (bytes) => checkChangeSet({ repoRoot, diff: bytes, ...options })))

export const tagOn = (repoRoot: string, diff, options = {}) =>
  Effect.map(verdictOn(repoRoot, diff, options), ({ _tag }) => _tag)
