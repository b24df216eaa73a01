// Plays a day of work through `exec` and through both hosts, with no option set.
import { CodingTools } from "@earendil-works/pi-durable/tools"
import { Tool, Toolkit } from "@effect/ai"
import * as NodeContext from "@effect/platform-node/NodeContext"
import { Effect, Layer, Schema } from "effect"
import { spawnSync } from "node:child_process"
import { mkdtempSync } from "node:fs"
import * as EffectAi from "../../src/EffectAi.js"
import * as Embedded from "../../src/Embedded.js"
import * as Evidence from "../../src/Evidence.js"
import * as PiDurable from "../../src/PiDurable.js"
import { openAgent } from "../fixtures/piDurable/agent.mjs"
import { cli, endingIn, type Guard, playDay } from "./day.js"

const withServices = Effect.provide(Layer.merge(Embedded.layer, NodeContext.layer))

const exec = async (cwd: string): Promise<Guard> => ({
  run: async (command) => {
    const { status, stdout, stderr } = spawnSync(process.execPath, [cli, "exec", command], { cwd, encoding: "utf8" })
    const refusal = /^(Undone: |Nothing was undone)/m.test(stderr) ? "refused" : "stopped"
    return { ending: status === 0 ? "succeeded" : status === 2 ? refusal : "failed", text: stdout + stderr }
  }
})

const piDurable = async (cwd: string): Promise<Guard> => {
  const guard = await Effect.runPromise(withServices(PiDurable.guard({ repoRoot: cwd })))
  const storage = mkdtempSync(`${cwd}/../../pi-`)
  const agent = await openAgent({ cwd, extensions: [guard, CodingTools], storage })
  return {
    run: async (command) => {
      const { isError, text } = (await agent.run([[["bash", { command }]]])).at(-1)
      return { ending: endingIn(text, isError), text }
    },
    close: agent.close
  }
}

const effectAi = async (cwd: string): Promise<Guard> => {
  const fields = { parameters: { command: Schema.String }, success: Schema.String, failure: Schema.String }
  const Tools = Toolkit.make(Tool.make("bash", { ...fields, failureMode: "return" }))
  const handlers = Tools.toLayer({
    bash: ({ command }) =>
      Effect.suspend(() => {
        const { status, stdout, stderr } = spawnSync("sh", ["-c", command], { cwd, encoding: "utf8" })
        return status === 0 ? Effect.succeed(stdout + stderr) : Effect.fail(stdout + stderr)
      })
  })
  const guarded = EffectAi.guard(Effect.provide(Tools, handlers), {
    repoRoot: cwd,
    tools: { bash: ({ command }, call) => Evidence.shell({ ...call, command }) }
  })
  const toolkit = await Effect.runPromise(withServices(guarded))
  return {
    run: async (command) => {
      const { isFailure, encodedResult } = await Effect.runPromise(toolkit.handle("bash", { command }))
      const text = JSON.stringify(encodedResult)
      return { ending: endingIn(text, isFailure), text }
    }
  }
}

const guards = { exec, piDurable, effectAi }

const [folder, ...chosen] = process.argv.slice(2)
if (folder === undefined) throw new Error("usage: npm run test:workday -- FOLDER [exec|piDurable|effectAi]...")
for (const [name, open] of Object.entries(guards)) {
  if ((chosen.length === 0 || chosen.includes(name)) && !(await playDay(folder, name, open))) process.exitCode = 1
}
