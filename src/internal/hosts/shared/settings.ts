// The options that every host takes, checked once.
import type * as Duration from "effect/Duration"
import type * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { resolve } from "node:path"
import type * as Covenant from "../../../Covenant.js"
import type { CovenantInput } from "../../../CovenantInput.js"
import type * as Transaction from "../../../Transaction.js"
import type { Unjudged } from "../../../Verdict.js"
import { filePath, optionsChecker } from "../../core/options.js"
import { expecting, optional } from "../../core/shape.js"
import { isObject } from "../../core/values.js"
import type { Approve } from "../../verbs/approval.js"
import { unjudged } from "../../verbs/failures.js"
import { checkOptionNames, parseTimeout } from "../../verbs/requests.js"
import type { Guarding } from "../../workspace/steps/proposal.js"
import { refuseSettings, settingsOf } from "../../workspace/transaction/options.js"

export const defaultTimeout: Duration.DurationInput = "30 seconds"

/** The services that some mappings need. */
export type ContextOf<M> = M extends (...args: never) => Effect.Effect<unknown, unknown, infer R> ? R : never

/**
 * What `approve` is shown of a Blocked call.
 *
 * @since 0.1.0
 * @category models
 */
export interface BlockedCall {
  readonly tool: string
  /** The arguments that the model gave. */
  readonly args: unknown
  /** What was judged: the command, or each file's text before and after. */
  readonly input: CovenantInput
  /** Only for a command that has run in a transaction: what it changed, which a yes keeps. */
  readonly changes?: Transaction.Call["changes"] | undefined
}

export interface HostOptions extends Covenant.Options {
  readonly approve?: Approve<BlockedCall> | undefined
  readonly transaction?: boolean | Transaction.Settings | undefined
}

export interface Settings extends Guarding {
  /** What every check is given. The root is absolute. */
  readonly check: Covenant.Options & { readonly timeout: Duration.Duration }
  readonly approve: Approve<BlockedCall> | undefined
}

const shapes = {
  repoRoot: filePath,
  approve: optional(expecting("a function", (value) => typeof value === "function")),
  transaction: optional(expecting("a boolean or settings", (value) => typeof value === "boolean" || isObject(value)))
}

/**
 * Making a guard cannot fail, so a mistake in its options refuses every call instead. `own` names the host's extra
 * options.
 */
export const parseSettings = (options: HostOptions, own: ReadonlyArray<string>): Settings | Unjudged => {
  const transaction = settingsOf(options.transaction)
  const mistake =
    optionsChecker(shapes, [...checkOptionNames, ...own])(options) ?? (transaction && refuseSettings(transaction))
  if (mistake !== undefined) return unjudged(mistake)
  const timeout = parseTimeout(options.timeout ?? defaultTimeout)
  if (Either.isLeft(timeout)) return timeout.left
  const { approve, configLayer, enforce, executable, repoRoot, telemetryPath } = options
  return {
    check: { repoRoot: resolve(repoRoot), enforce, configLayer, telemetryPath, executable, timeout: timeout.right! },
    approve,
    transaction
  }
}
