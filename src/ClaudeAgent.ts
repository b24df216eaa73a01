/**
 * Guards an agent of the Claude Agent SDK, through its hooks.
 *
 * @since 0.1.0
 */
import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Runtime from "effect/Runtime"
import type * as Covenant from "./Covenant.js"
import type { CovenantInput } from "./CovenantInput.js"
import type { Fields } from "./internal/core/values.js"
import { answerEvent } from "./internal/hosts/hooks/answer.js"
import { claude } from "./internal/hosts/hooks/claude/host.js"
import { type BlockedCall, type HostOptions, parseSettings } from "./internal/hosts/shared/settings.js"
import type { Approve } from "./internal/verbs/approval.js"
import type * as Transaction from "./Transaction.js"

export type { BlockedCall }

/**
 * @since 0.1.0
 * @category models
 */
export interface Options<R = never> extends Covenant.Options {
  /**
   * The deadline for gathering a call's evidence, for each check and for each git command. Each is 30 seconds by
   * default.
   */
  readonly timeout?: Duration.DurationInput | undefined
  /** The actor, for rules that ask who acts. A subagent's calls have that subagent's type instead. */
  readonly actor?: CovenantInput["actor"]
  /**
   * Asks a person about a Blocked call, with no deadline. Only `true` lets the call through, and only that one call.
   */
  readonly approve?: Approve<BlockedCall, R> | undefined
  /**
   * By default each command runs in a transaction, which judges what it changed. Pass the transaction's settings, or
   * `false` to judge only the command's text.
   */
  readonly transaction?: boolean | Transaction.Settings | undefined
}

/**
 * The value for the `hooks` option of the SDK's `query`.
 *
 * @since 0.1.0
 * @category models
 */
export type Hooks = Record<
  | "PreToolUse"
  | "PostToolUse"
  | "PostToolUseFailure"
  | "PostToolBatch"
  | "Stop"
  | "Interrupt"
  | "SessionEnd"
  | "ConfigChange",
  Array<{
    hooks: Array<(input: object, toolUseId: string | undefined, options: { signal: AbortSignal }) => Promise<object>>
    timeout: number
  }>
>

// The hooks' timeout is a day, because a person may take long to answer. Every other wait has its own deadline.
const daySeconds = 24 * 60 * 60

/**
 * Makes the hooks that guard the agent. A write is judged before it happens. A command is judged before it runs, and
 * its changes are judged afterwards and undone if they break a rule. Secrets are kept from the model.
 *
 * @example
 * ```ts
 * import { NodeContext } from "@effect/platform-node"
 * import { Effect } from "effect"
 * import * as ClaudeAgent from "polydeukes-effect/ClaudeAgent"
 * import * as Embedded from "polydeukes-effect/Embedded"
 *
 * const guard = ClaudeAgent.hooks({ repoRoot: "." }).pipe(Effect.provide([Embedded.layer, NodeContext.layer]))
 *
 * // For query({ prompt, options }).
 * export const options = { hooks: await Effect.runPromise(guard) }
 * ```
 *
 * @since 0.1.0
 * @category constructors
 */
export const hooks = <R = never>(
  options: Options<R>
): Effect.Effect<Hooks, never, Covenant.Covenant | FileSystem | Path | R> =>
  Effect.map(Effect.runtime<Covenant.Covenant | FileSystem | Path | R>(), (runtime) => {
    const settings = parseSettings(options as HostOptions, ["actor"])
    const answer: Hooks["Stop"][0]["hooks"][0] = (input, _id, { signal }) => {
      const payload: Fields = { agent_type: options.actor?.agentType, ...input }
      const answering = { host: claude, settings, deadline: Duration.infinity, sentAt: Date.now(), isInstalled: false }
      return Runtime.runPromise(runtime)(answerEvent(payload, answering), { signal })
    }
    return Object.fromEntries(
      Object.keys(claude.events).map((event) => [event, [{ hooks: [answer], timeout: daySeconds }]])
    ) as Hooks
  })
