// How each tool is guarded, and whether an agent's extensions let that work.
import type { Agent, Extension, JsonObject, ToolRegistration } from "@earendil-works/pi-durable"
import { CodingTools } from "@earendil-works/pi-durable/tools"
import type * as Effect from "effect/Effect"
import type { CovenantInput } from "../../../CovenantInput.js"
import type * as Evidence from "../../../Evidence.js"

export type AnyMapping = (args: JsonObject, call: Evidence.Options) => Effect.Effect<CovenantInput, unknown>

export type Choice = AnyMapping | "intercept" | "allow"

/**
 * The guard has two more choices of its own. `builtIn` intercepts, but only the harness's own tool: another of that
 * name may not use the environment. `ours` allows only a tool of this package, and takes another for unmapped.
 */
export type Choices = ReadonlyMap<string, Choice | "builtIn" | "ours">

const defaults: Choices = new Map([
  ["write", "builtIn"],
  ["edit", "builtIn"],
  ["bash", "builtIn"],
  ["memory_read", "ours"],
  // These change nothing, and a script acts only through nested calls. But any extension can take their names.
  ["read", "intercept"],
  ["memory_search", "intercept"],
  ["tool_search", "intercept"],
  ["codemode", "intercept"]
])

export const choicesOf = (tools: Readonly<Record<string, Choice>> = {}): Choices =>
  new Map([...defaults, ...Object.entries(tools)])

export const isIntercepted = (choices: Choices, name: string): boolean =>
  choices.get(name) === "intercept" || choices.get(name) === "builtIn"

/** The tool as its extension defined it, before any wrapper. */
export const definitionOf = (extensions: ReadonlyArray<Extension>, name: string): ToolRegistration | undefined =>
  extensions.flatMap(({ tools = [] }) => tools).findLast((tool) => tool.name === name)

// Every instance of a built-in tool is a new closure over the same code. Its schema would not tell, since a copy with
// another `execute` keeps that.
const isBuiltIn = (agent: Agent, name: string): boolean =>
  String(definitionOf(agent.extensions, name)?.execute) === String(definitionOf([CodingTools], name)?.execute)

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
