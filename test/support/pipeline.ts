import { NodeContext } from "@effect/platform-node"
import { it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import * as fs from "node:fs"
import { join } from "node:path"
import * as Embedded from "../../src/Embedded.js"
import * as NodePdks from "../../src/NodePdks.js"
import * as Pipeline from "../../src/Pipeline.js"

export const services = Layer.mergeAll(Embedded.layer, NodePdks.layerSpawner, NodeContext.layer)
export const test = (name: string, body) => it.effect(name, () => Effect.provide(Effect.gen(body), services))

export const call = (name: string, args = {}, more = {}) => ({ type: "CallCapability", name, args, ...more })
export const sh = (command: string, more = {}) => call("shell.run", { command }, more)
export const put = (path, content = "x") => call("file.write", { path, content })
export const suspend = { type: "Suspend", reason: "wait" }

export const run = (repoRoot: string, steps, options = {}) =>
  Pipeline.run({ repoRoot, pipeline: { type: "Pipeline", steps }, ...options }).pipe(
    Effect.catchTag("Stopped", ({ result }) => Effect.succeed(result))
  )
export const read = (root: string, name: string) =>
  fs.existsSync(join(root, name)) ? fs.readFileSync(join(root, name), "utf8") : undefined
