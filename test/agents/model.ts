// A scripted model on loopback. It speaks the wire formats of Claude Code and Codex, and the test decides each reply.
import { once } from "node:events"
import { createServer } from "node:http"
import type { AddressInfo } from "node:net"
import { text as readText } from "node:stream/consumers"

/** A tool's name and its input. Codex's `apply_patch` takes a text. */
export type Call = readonly [name: string, input: object | string]

export interface Request {
  /** The whole request, as JSON. */
  readonly body: string
  /** What the host has added to the conversation since the model's last reply. */
  readonly news: string
  /** With no calls, the model ends its turn. */
  readonly reply: (calls?: ReadonlyArray<Call>) => void
}

const event = (type: string, data: object = {}) => `event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`

const asMessage = (calls: ReadonlyArray<Call>, turn: number) => {
  const usage = { input_tokens: 1, output_tokens: 1 }
  const blocks = calls.map(([name, input], index) => [
    { type: "tool_use", id: `call_${turn}_${index}`, name, input: {} },
    { type: "input_json_delta", partial_json: JSON.stringify(input) }
  ])
  if (calls.length === 0)
    blocks.push([
      { type: "text", text: "" },
      { type: "text_delta", text: "done" }
    ] as never)
  return [
    event("message_start", {
      message: { id: `m${turn}`, type: "message", role: "assistant", model: "mock", content: [], usage }
    }),
    ...blocks.flatMap(([content_block, delta], index) => [
      event("content_block_start", { index, content_block }),
      event("content_block_delta", { index, delta }),
      event("content_block_stop", { index })
    ]),
    event("message_delta", { delta: { stop_reason: calls.length > 0 ? "tool_use" : "end_turn" }, usage }),
    event("message_stop")
  ]
}

const asResponse = (calls: ReadonlyArray<Call>, turn: number) => {
  const items: Array<object> = calls.map(([name, input], index) => ({
    call_id: `call_${turn}_${index}`,
    name,
    ...(typeof input === "string"
      ? { type: "custom_tool_call", input }
      : { type: "function_call", arguments: JSON.stringify(input) })
  }))
  if (calls.length === 0)
    items.push({ type: "message", role: "assistant", id: `m${turn}`, content: [{ type: "output_text", text: "done" }] })
  const response = { id: `r${turn}` }
  return [
    event("response.created", { response }),
    ...items.map((item) => event("response.output_item.done", { item })),
    event("response.completed", { response })
  ]
}

const textsIn = (value: unknown): Array<string> =>
  typeof value === "string"
    ? [value]
    : Object.values(value ?? {}).flatMap((member) => (typeof member === "number" ? [] : textsIn(member)))

const newsIn = ({ messages, input }) => {
  const items = messages ?? input
  const lastReply = items.findLastIndex(({ role, type }) => role === "assistant" || type?.endsWith("_call"))
  return textsIn(items.slice(lastReply + 1)).join("\n")
}

export const startModel = async (onRequest: (request: Request) => void) => {
  let turns = 0
  const server = createServer(async (request, response) => {
    const body = await readText(request)
    const format = /\/v1\/messages(\?|$)/.test(request.url!)
      ? asMessage
      : /\/v1\/responses/.test(request.url!)
        ? asResponse
        : undefined
    if (format === undefined || request.method !== "POST") return void response.writeHead(404).end()
    const reply = (calls: ReadonlyArray<Call> = []) =>
      void response.writeHead(200, { "content-type": "text/event-stream" }).end(format(calls, ++turns).join(""))
    const json = JSON.parse(body)
    // A host also asks for titles and summaries, with no tools.
    if (json.tools?.length) onRequest({ body, news: newsIn(json), reply })
    else reply()
  })
  await once(server.listen(0, "127.0.0.1"), "listening")
  const close = () => {
    server.closeAllConnections()
    server.close()
  }
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, close }
}
