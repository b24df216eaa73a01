import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import type { Covenant, Options } from "../../Covenant.js"
import type { CovenantInput } from "../../CovenantInput.js"
import type { Memory } from "../../Memory.js"
import type { Spawner } from "../../Spawner.js"
import type { Settings } from "../../Transaction.js"
import type { Blocked, Unjudged, Upheld } from "../../Verdict.js"
import { judgeProposal, propose, recordProposal, runAsWrite } from "../workspace/steps/proposal.js"

/**
 * The values that steps take and return. Each is a string under a key.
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
  /** The project's root, as an absolute path. */
  readonly repoRoot: string
  /** The node's arguments, with each `from` replaced by its value. */
  readonly args: Values
}

/**
 * An action that a `CallCapability` node can name. Each call is judged before it runs.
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
  /** The keys that its result always has. Later nodes can refer only to these with `from`. */
  readonly results?: ReadonlyArray<string> | undefined
  /** Whether a resumed run may repeat a call that was cut off. A node's own `safeToRepeat` overrides this. */
  readonly safeToRepeat?: boolean | undefined
  /**
   * Builds the input for the judge. The default is a call of a file-changing tool with this name and these arguments.
   */
  readonly evidence?: ((call: Call) => Effect.Effect<CovenantInput, Unjudged, R>) | undefined
  /**
   * Does the work. If it fails with Blocked or Unjudged, the run ends with that status. Any other error gives Failed.
   */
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
  /** The settings for transactions. They are absent if commands run without one. */
  readonly transaction: Settings | undefined
}

/** The runner's internal form of a capability. */
export interface Operation<R = Services> extends Omit<Capability, "evidence" | "run"> {
  /** Lists the keys that literal arguments use without `from`, such as the `$VALUE_key` in a command. */
  readonly reads?: (literals: Values) => ReadonlyArray<string>
  /**
   * Says what is wrong with the arguments, if anything. It is called with the literal arguments before the run starts,
   * and with all arguments before the call.
   */
  readonly whyNot?: (args: Values) => string | undefined
  /**
   * Judges the call without changing anything, and returns the action. The runner logs its intent before it runs that.
   */
  readonly prepare: (invocation: Invocation) => Effect.Effect<Effect.Effect<Values, unknown, R>, unknown, R>
  /** Runs the logging of the intent, and the action, inside a transaction. */
  readonly enclose?: <R2>(
    invocation: Invocation,
    action: Effect.Effect<Values, unknown, R2>
  ) => Effect.Effect<Values, unknown, R | R2>
}

export const warnOf = ({ advisories }: Pick<Upheld, "advisories">): Effect.Effect<void> =>
  advisories === "" ? Effect.void : Effect.logWarning(advisories.trimEnd())

/** Judges the input. If it is Upheld, the result is the action, which has not started yet. */
export const permit = <A, E, R>(
  { options: check, transaction }: Invocation,
  input: CovenantInput,
  action: Effect.Effect<A, E, R>
): Effect.Effect<Effect.Effect<A, E | Unjudged, R>, Blocked | Unjudged, Covenant> =>
  Effect.gen(function* () {
    const tool = input?.toolCalls?.[0]?.name ?? "pipeline"
    const proposal = yield* propose(tool, input, { check, transaction })
    const { verdict } = yield* judgeProposal(proposal, { check, transaction })
    if (verdict._tag !== "Upheld" || proposal.kind === "other") yield* recordProposal(proposal, verdict)
    if (verdict._tag !== "Upheld") return yield* Effect.fail(verdict)
    yield* warnOf(verdict)
    return proposal.kind === "write" ? runAsWrite(action, proposal, { verdict, transaction }, Effect.fail) : action
  })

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
    // Only `shell.run` gets a transaction. A command from any other capability is judged by its text alone.
    const runsCommand = input?.tools?.shell?.length
    return yield* permit(
      runsCommand ? { ...invocation, transaction: undefined } : invocation,
      input,
      Effect.suspend(() => capability.run(call))
    )
  })
  return { name, description, args, optionalArgs, results, safeToRepeat, prepare }
}
