// Decides how each tool is guarded, and checks that the agent's extensions do not get around that.
import type { Agent, Extension, JsonObject, ToolRegistration } from "@earendil-works/pi-durable"
import { CodingTools } from "@earendil-works/pi-durable/tools"
import type * as Effect from "effect/Effect"
import type { CovenantInput } from "../../../CovenantInput.js"
import type * as Evidence from "../../../Evidence.js"

export type AnyMapping = (args: JsonObject, call: Evidence.Options) => Effect.Effect<CovenantInput, unknown>

export type Choice = AnyMapping | "intercept" | "allow"

/**
 * The choice for each tool. The defaults use two values that users cannot. `builtIn` intercepts the tool only if it is
 * the harness's own, because another tool of that name might not use the environment. `ours` allows the tool only if it
 * comes from this package, and treats any other as unmapped.
 */
export type Choices = ReadonlyMap<string, Choice | "builtIn" | "ours">

const defaults: Choices = new Map([
  ["write", "builtIn"],
  ["edit", "builtIn"],
  ["bash", "builtIn"],
  ["memory_read", "ours"],
  // These tools change nothing, and a script acts only through nested calls. They are still intercepted, because any
  // extension can define a tool with one of these names.
  ["read", "intercept"],
  ["memory_search", "intercept"],
  ["tool_search", "intercept"],
  ["codemode", "intercept"]
])

export const choicesOf = (tools: Readonly<Record<string, Choice>> = {}): Choices =>
  new Map([...defaults, ...Object.entries(tools)])

export const isIntercepted = (choices: Choices, name: string): boolean =>
  choices.get(name) === "intercept" || choices.get(name) === "builtIn"

/** Returns the tool as its extension defined it, without any wrappers. */
export const definitionOf = (extensions: ReadonlyArray<Extension>, name: string): ToolRegistration | undefined =>
  extensions.flatMap(({ tools = [] }) => tools).findLast((tool) => tool.name === name)

// Compares the source text of `execute`, because each instance of a built-in tool is a new closure. Comparing schemas
// would not do: a copy of the tool with another `execute` has the same schema.
const isBuiltIn = (agent: Agent, name: string): boolean =>
  String(definitionOf(agent.extensions, name)?.execute) === String(definitionOf([CodingTools], name)?.execute)

/** Says why `guard` would not see what the tool does under this agent, or returns `undefined` if it would. */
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
