import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import { checkCovenant, type Covenant, guard, type Options } from "../../Covenant.js"
import type { CovenantInput } from "../../CovenantInput.js"
import type { Memory } from "../../Memory.js"
import type { Spawner } from "../../Spawner.js"
import type { Settings } from "../../Transaction.js"
import type { Blocked, Unjudged, Upheld } from "../../Verdict.js"

/**
 * What flows through a pipeline: text under keys.
 *
 * @since 0.1.0
 * @category models
 */
export type Values = Readonly<Record<string, string>>

/**
 * @since 0.1.0
 * @category models
 */
export interface Call {
  /** Absolute. */
  readonly repoRoot: string
  /** The node's arguments, with each `from` replaced by its value. */
  readonly args: Values
}

/**
 * Something that a `CallCapability` node can name. It is judged before it runs.
 *
 * @since 0.1.0
 * @category models
 */
export interface Capability<R = never> {
  readonly name: string
  readonly description?: string | undefined
  /** The arguments that a node must give. */
  readonly args?: ReadonlyArray<string> | undefined
  readonly optionalArgs?: ReadonlyArray<string> | undefined
  /** The keys that its result always has. Later nodes can take only these with `from`. */
  readonly results?: ReadonlyArray<string> | undefined
  /** Whether to run it again on resuming, if it was cut off and its node does not say. */
  readonly safeToRepeat?: boolean | undefined
  /** What the judge is shown. By default, a call of a file-changing tool with this name and these arguments. */
  readonly evidence?: ((call: Call) => Effect.Effect<CovenantInput, Unjudged, R>) | undefined
  /** Blocked and Unjudged end the run under those names, and any other error as Failed. */
  readonly run: (call: Call) => Effect.Effect<Values, unknown, R>
}

export type Services = Covenant | Memory | Spawner | FileSystem | Path

export interface Invocation {
  readonly args: Values
  readonly inputs: Values
  /** The latest value under each key. */
  readonly values: Values
  readonly options: Omit<Options, "enforce">
  /** The real path of the run's own log. */
  readonly log: string | undefined
  /** Present when commands run in a transaction. */
  readonly transaction: Settings | undefined
}

/** A capability as the runner sees it. */
export interface Operation<R = Services> extends Omit<Capability, "evidence" | "run"> {
  /** The keys that literal arguments refer to, other than with `from`. */
  readonly reads?: (literals: Values) => ReadonlyArray<string>
  /** What is wrong with the arguments. It is asked of the literal ones before any step, and of all before the call. */
  readonly whyNot?: (args: Values) => string | undefined
  /** Judges the call, changing nothing, and gives the action. The intent is logged between the two. */
  readonly prepare: (invocation: Invocation) => Effect.Effect<Effect.Effect<Values, unknown, R>, unknown, R>
  /** Puts the intent and the action inside a transaction. */
  readonly enclose?: <R2>(
    setting: Omit<Invocation, "args">,
    action: Effect.Effect<Values, unknown, R2>
  ) => Effect.Effect<Values, unknown, R | R2>
}

export const warnOf = ({ advisories }: Pick<Upheld, "advisories">): Effect.Effect<void> =>
  advisories === "" ? Effect.void : Effect.logWarning(advisories.trimEnd())

/** Gives the action, unstarted, once the input is Upheld. */
export const permit = <Action>(
  { options }: Invocation,
  input: CovenantInput,
  action: Action
): Effect.Effect<Action, Blocked | Unjudged, Covenant> =>
  guard(Effect.succeed(action), Effect.tap(checkCovenant({ ...options, input }), warnOf))

export const toolCallInput = (name: string, args: Values): CovenantInput => ({
  toolCalls: [{ name, args }],
  subagentSpawns: [],
  userMessages: [],
  tools: { mutating: [name], shell: [], commandArgs: [] }
})

export const operationOf = <R>(capability: Capability<R>): Operation<R | Services> => {
  const { name, description, args, optionalArgs, results, safeToRepeat } = capability
  const prepare = Effect.fnUntraced(function* (invocation: Invocation) {
    const call = { repoRoot: invocation.options.repoRoot, args: invocation.args }
    const input = capability.evidence ? yield* capability.evidence(call) : toolCallInput(name, call.args)
    return yield* permit(
      invocation,
      input,
      Effect.suspend(() => capability.run(call))
    )
  })
  return { name, description, args, optionalArgs, results, safeToRepeat, prepare }
}
