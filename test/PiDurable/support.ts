import { CodemodeSandbox } from "@earendil-works/pi-codemode"
import { createCodemodeExtension } from "@earendil-works/pi-durable/codemode"
import { CodingTools } from "@earendil-works/pi-durable/tools"
import * as NodeContext from "@effect/platform-node/NodeContext"
import { expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { readFileSync } from "node:fs"
import { join } from "node:path"
import * as Embedded from "../../src/Embedded.js"
import { Covenant } from "../../src/Covenant.js"
import * as PiDurable from "../../src/PiDurable.js"
import { openAgent } from "../fixtures/piDurable/agent.mjs"
import { forbid } from "../support/calls.js"
import { project } from "../support/project.js"

export const test = (name: string, body, engine = Embedded.layer) =>
  it.scoped(name, () => Effect.provide(Effect.gen(body), Layer.merge(engine, NodeContext.layer)))

/** `vault` is protected, `secret` is forbidden in a file, and `todo` draws an advisory. */
export const ruledProject = (files = {}, config = {}) =>
  project({
    "polydeukes.config.yaml": {
      protectedPaths: ["vault"],
      disciplines: [forbid("secret"), { ...forbid("todo", "no-todo"), enforce: "advise" }],
      ...config
    },
    "vault/key": "old\n",
    ...files
  })

/** The config that the guide gives for "read before edit". */
export const readBeforeEdit = /^```yaml\n(.*?)^```/ms.exec(readFileSync("docs/pi-durable.md", "utf8"))[1]

export const read = (root: string, path: string) => readFileSync(join(root, path), "utf8")

const codemode = createCodemodeExtension({ sandbox: new CodemodeSandbox() })

/** A guarded agent. `inputs` are what its judge was sent; `before` and `after` are extensions around the guard. */
export const agentIn = (repoRoot: string, { after = [], before = [], cwd = repoRoot, env, ...options } = {}) =>
  Effect.gen(function* () {
    const inputs = []
    const guard = yield* Effect.updateService(PiDurable.guard({ repoRoot, ...options }), Covenant, (covenant) => ({
      check: (request) => (inputs.push(request.input), covenant.check(request))
    }))
    const extensions = [...before, guard, CodingTools, codemode, ...after]
    const agent = yield* Effect.acquireRelease(
      Effect.promise(() => openAgent({ cwd, env, extensions, storage: project() })),
      ({ close }) => Effect.promise(close)
    )
    const runIn = (speaker, ...rounds) => Effect.promise(() => agent.run(rounds, undefined, speaker))
    return { ...agent, guard, inputs, run: (...rounds) => runIn(agent.conversation, ...rounds), runIn }
  })

export const toolOf = (name: string, execute) => ({
  name: `${name}-extension`,
  tools: [{ name, description: name, parameters: { type: "object" }, execute }]
})

/** A tool that makes the nested call that it is given, and says nothing about how that went. */
export const delegate = toolOf("delegate", async ({ call: [name, args] }, api, context) => {
  await api.executeTool(name, args, context)
  return { output: [{ type: "text", text: "delegated" }] }
})

export const write = (path: string, content = "new\n") => ["write", { path, content }]
export const edit = (path: string, oldText: string, newText: string) => [
  "edit",
  { path, edits: [{ oldText, newText }] }
]
export const bash = (command: string) => ["bash", { command }]
export const script = (code: string) => ["codemode", { code }]

export const failure = (pattern: RegExp) => ({ isError: true, text: expect.stringMatching(pattern) })
export const success = (pattern = /^/) => ({ isError: false, text: expect.stringMatching(pattern) })
export const blocked = failure(/\[error\] Blocked: [^]*vault/)
