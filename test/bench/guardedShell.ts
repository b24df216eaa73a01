import { Tool, Toolkit } from "@effect/ai"
import { NodeContext } from "@effect/platform-node"
import { Effect, Layer, ManagedRuntime, Schema } from "effect"
import { strictEqual } from "node:assert"
import { appendFileSync } from "node:fs"
import * as EffectAi from "polydeukes-effect/EffectAi"
import * as Embedded from "polydeukes-effect/Embedded"
import * as Evidence from "polydeukes-effect/Evidence"
import { editedFile } from "./trees.js"

const Shell = Toolkit.make(Tool.make("bash", { parameters: { command: Schema.String }, success: Schema.String }))

/** A running host with a guarded shell tool. The tool starts no process, so that all the time is the guard's. */
export const guardedShell = async (repoRoot: string) => {
  const bash = ({ command }) =>
    Effect.sync(() => {
      if (command.startsWith("echo")) appendFileSync(`${repoRoot}/${editedFile}`, "// more\n")
      return "done"
    })
  const runtime = ManagedRuntime.make(Layer.merge(Embedded.layer, NodeContext.layer))
  const tools = { bash: (params, call) => Evidence.shell({ ...call, ...params }) }
  const toolkit = await runtime.runPromise(
    EffectAi.guard(Effect.provide(Shell, Shell.toLayer({ bash })), { repoRoot, tools })
  )
  const run = (command: string) => async () =>
    strictEqual((await runtime.runPromise(toolkit.handle("bash", { command }))).result, "done")
  return { edit: run(`echo '// more' >> ${editedFile}`), read: run("git log -3"), close: () => runtime.dispose() }
}
