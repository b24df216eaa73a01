import { NodeContext } from "@effect/platform-node"
import { it } from "@effect/vitest"
import { Effect, Layer, Stream } from "effect"
import * as fs from "node:fs"
import { join } from "node:path"
import * as Embedded from "../../src/Embedded.js"
import * as ReplayLog from "../../src/ReplayLog.js"
import { create, inputOf, judge } from "./calls.js"
import { project, vaultProject } from "./project.js"

export const test = (name: string, body) => it.effect(name, () => Effect.provide(Effect.gen(body), NodeContext.layer))

export const newLog = () => join(project(), "run.jsonl")
export const recording = (path: string, engine = Embedded.layer, options = {}) =>
  Effect.provide(Layer.provide(ReplayLog.layer({ path, ...options }), engine))
export const replaying = (path: string) => Effect.provide(ReplayLog.layerReplay({ path }))
export const open = (path: string) => recording(path)(Effect.void)
export const linesOf = (path: string) => fs.readFileSync(path, "utf8").split("\n").slice(0, -1)
export const hashOf = (path: string) => Effect.map(ReplayLog.verify({ path }), ({ hash }) => hash)

export const logOf = (...names: Array<string>) => {
  const [root, path] = [vaultProject(), newLog()]
  return Effect.forEach(names, (name) => judge(root, inputOf(create(name)))).pipe(recording(path), Effect.as(path))
}

/** The tag of each verdict under today's rules. */
export const rejudged = (path: string, repoRoot: string, configLayer?: string) =>
  Stream.runCollect(ReplayLog.rejudge({ path, repoRoot, configLayer })).pipe(
    Effect.map((checks) => Array.from(checks, ({ current }) => current._tag)),
    Effect.provide(Embedded.layerWith({ dryRun: true }))
  )

/** A rule that reads the history: something must have been read. */
export const readFirst = {
  id: "read-first",
  enforce: "block",
  declare: {
    mechanism: "precedent",
    sources: { history: { transcript: true } },
    extract: {
      reads: [
        { op: "source", of: "history" },
        { op: "toolUses", names: ["read"] }
      ]
    },
    relate: [{ id: "was-read", relation: { op: "nonEmpty", of: "reads" }, message: "read first" }]
  }
}
