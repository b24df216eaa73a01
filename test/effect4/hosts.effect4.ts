// The guard under the parts of `effect/ai` that Effect 3 lacks.
import { NodeServices } from "@effect/platform-node"
import { describe, expect, it } from "@effect/vitest"
import { Effect, Exit, Layer, Schema, Stream } from "effect"
import { Chat, McpProtocol, McpServer, Prompt, Response, Tool, Toolkit } from "effect/ai"
import { HttpRouter } from "effect/http"
import { Unjudged } from "polydeukes-effect"
import * as EffectAi from "polydeukes-effect/EffectAi"
import * as Embedded from "polydeukes-effect/Embedded"
import { mappings, model, write } from "../EffectAi/support.js"
import { vaultProject, write as writeFiles } from "../support/project.js"

const layer = Layer.merge(Embedded.layer, NodeServices.layer)
const test = (name: string, body) => it.effect(name, () => Effect.provide(Effect.gen(body), layer))

const writer = (needsApproval, options = {}) => {
  const parameters = Schema.Struct({ path: Schema.String, content: Schema.String })
  const Tools = Toolkit.make(Tool.make("write", { parameters, success: Schema.String, needsApproval }))
  const [ran, repoRoot] = [[], vaultProject()]
  const handlers = Tools.toLayer({ write: ({ path }) => Effect.sync(() => (ran.push(path), "written")) })
  const guarded = EffectAi.guard(Tools, { repoRoot, tools: { write: mappings.write }, ...options })
  return { guarded, handlers, ran, repoRoot }
}

it("an MCP server runs a guarded toolkit, and tells its client why a call is refused", async () => {
  const { guarded, handlers, ran } = writer(undefined)
  const http = McpServer.layerHttp({ name: "a", version: "1", path: "/mcp", protocols: [McpProtocol.v2025_06_18] })
  const server = McpServer.toolkit(guarded).pipe(Layer.provide([handlers, layer]), Layer.provideMerge(http))
  const { dispose, handler } = HttpRouter.toWebHandler(server, { disableLogger: true })
  const headers = new Headers({ "content-type": "application/json", accept: "application/json, text/event-stream" })
  const ask = async (method: string, params: object) => {
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params })
    const response = await handler(new Request("http://localhost/mcp", { method: "POST", headers, body }))
    for (const [name, value] of response.headers) if (name.startsWith("mcp-")) headers.set(name, value)
    return (await response.json()).result
  }
  await ask("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "b", version: "1" } })
  const call = (path: string) => ask("tools/call", { name: "write", arguments: { path, content: "" } })
  expect(await call("a")).toMatchObject({ isError: false, content: [{ text: "written" }] })
  expect(await call("vault/a")).toMatchObject({
    isError: true,
    content: [{ text: expect.stringContaining("protected path vault/a") }]
  })
  expect(ran).toEqual(["a"])
  await dispose()
})

test("a guarded toolkit that is merged into another runs nothing", function* () {
  const { guarded, handlers, ran } = writer(undefined)
  const call = Effect.flatMap(Toolkit.merge(guarded), ({ handle }) =>
    Stream.runDrain(Stream.unwrap(handle(...write("vault/a"))))
  )
  expect([Exit.isFailure(yield* Effect.exit(Effect.provide(call, handlers))), ran]).toEqual([true, []])
})

describe.each(["generateText", "streamText"])("needsApproval under %s", (method) => {
  /** Says yes to every question, and gives who asked and what came of the call. */
  const converse = Effect.fn(function* (
    path: string,
    { needs = true, approves = false, meanwhile = {}, ...options } = {}
  ) {
    const asked = []
    const approve = approves ? () => Effect.sync(() => asked.push("guard") > 0) : undefined
    const { guarded, handlers, ran, repoRoot } = writer(needs, { approve, ...options })
    const [chat, { provide }, toolkit] = [yield* Chat.empty, model([write(path)]), Effect.provide(guarded, handlers)]
    const turn = (prompt) =>
      provide(
        method === "streamText"
          ? Stream.runCollect(chat.streamText({ prompt, toolkit }))
          : Effect.map(chat.generateText({ prompt, toolkit }), ({ content }) => content)
      )
    const parts = [...(yield* turn("go"))]
    const request = parts.find(({ type }) => type === "tool-approval-request")
    if (request !== undefined) {
      asked.push("tool")
      writeFiles(repoRoot, meanwhile)
      const yes = Prompt.toolApprovalResponsePart({ approvalId: request.approvalId, approved: true })
      parts.push(...(yield* turn([Prompt.toolMessage({ content: [yes] })])))
    }
    const results = parts.filter(({ type }) => type === "tool-result")
    yield* Schema.encodeEffect(Schema.Array(Response.StreamPart(yield* toolkit)))(results)
    return [asked, ran.length > 0 ? "ran" : results[0].encodedResult._tag]
  })

  test("a person is asked once, and not about a call that is refused anyway", function* () {
    expect(yield* converse("a", { approves: true })).toEqual([["tool"], "ran"])
    expect(yield* converse("vault/a")).toEqual([[], "Blocked"])
    expect(yield* converse("vault/a", { approves: true })).toEqual([["guard"], "ran"])
    expect(yield* converse("vault/a", { approves: true, needs: () => Effect.succeed(false) })).toEqual([
      ["guard"],
      "ran"
    ])
  })

  test("a rule that blocks only after the yes refuses the call, with no second question", function* () {
    const meanwhile = { "polydeukes.config.yaml": "protectedPaths: [a]" }
    expect(yield* converse("a", { approves: true, meanwhile })).toEqual([["tool"], "Blocked"])
  })

  test("a refusal that passes lets no call run unasked", function* () {
    const faults = [new Unjudged({ kind: "Timeout", reason: "slow" })]
    const tools = { write: (...args) => (faults.length > 0 ? Effect.fail(faults.pop()) : mappings.write(...args)) }
    expect(yield* converse("a", { tools })).toEqual([[], "Unjudged"])
  })
})
