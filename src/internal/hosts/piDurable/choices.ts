// How each tool is guarded, and whether an agent's extensions let that work.
import type { Agent, Extension, JsonObject } from "@earendil-works/pi-durable"
import { CodingTools } from "@earendil-works/pi-durable/tools"
import type * as Effect from "effect/Effect"
import type { CovenantInput } from "../../../CovenantInput.js"
import type * as Evidence from "../../../Evidence.js"

export type AnyMapping = (args: JsonObject, call: Evidence.Options) => Effect.Effect<CovenantInput, unknown>

export type Choice = AnyMapping | "intercept" | "allow"

/** `builtIn` intercepts, but only the harness's own tool: another of that name may not use the environment. */
export type Choices = ReadonlyMap<string, Choice | "builtIn">

const defaults: Choices = new Map([
  ["write", "builtIn"],
  ["edit", "builtIn"],
  ["bash", "builtIn"],
  ["read", "allow"],
  ["memory_search", "allow"],
  ["tool_search", "allow"],
  // A script acts only through nested calls, and each of those is guarded.
  ["codemode", "allow"]
])

export const choicesOf = (tools: Readonly<Record<string, Choice>> = {}): Choices =>
  new Map([...defaults, ...Object.entries(tools)])

export const isIntercepted = (choice: Choice | "builtIn" | undefined): boolean =>
  choice === "intercept" || choice === "builtIn"

// Every instance of a built-in tool is a new closure over the same code. Its schema would not tell, since a copy with
// another `execute` keeps that.
const isBuiltIn = (agent: Agent, name: string): boolean => {
  const codeIn = (extensions: ReadonlyArray<Extension>) =>
    String(extensions.flatMap(({ tools = [] }) => tools).findLast((tool) => tool.name === name)?.execute)
  return codeIn(agent.extensions) === codeIn([CodingTools])
}

/** Why `guard` would not see what the tool does under this agent, if there is a reason. */
export const blindSpot = (agent: Agent, guard: Extension, choices: Choices, name: string): string | undefined => {
  const choice = choices.get(name)
  if (choice === "builtIn" && !isBuiltIn(agent, name)) {
    return `${name} is not pi-durable's own tool, so the guard needs a choice for it`
  }
  if (typeof choice !== "function") return undefined
  const inner = agent.extensions
    .slice(0, agent.extensions.indexOf(guard))
    .find(({ wraps = [] }) => wraps.some((wrap) => wrap.kind === "tool" && wrap.tool === name))
  return inner && `${inner.name} can rewrite the arguments of ${name} after the check: select the guard before it`
}
