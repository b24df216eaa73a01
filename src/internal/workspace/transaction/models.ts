import type * as Covenant from "../../../Covenant.js"
import type { CovenantInput } from "../../../CovenantInput.js"
import type { Finding } from "../../../Verdict.js"
import type { Approve } from "../../verbs/approval.js"
import type { Settings } from "./options.js"

/**
 * One file that the action changed.
 *
 * @since 0.1.0
 * @category models
 */
export interface Change {
  /** Relative to the root. */
  readonly path: string
  readonly kind: "create" | "modify" | "delete"
  /** The change is in a commit or in git's index, and the disk did not change in the same way. */
  readonly committed: boolean
}

/**
 * What `approve` is asked about. `pre` and `post` are a file's whole text, which is empty for a binary file.
 *
 * @since 0.1.0
 * @category models
 */
export interface Call {
  readonly tool: string
  readonly changes: ReadonlyArray<Change & { readonly pre?: string | undefined; readonly post?: string | undefined }>
}

/**
 * `timeout` is for each call to the judge or to git, and not for the action.
 *
 * @since 0.1.0
 * @category models
 */
export interface Options<R = never> extends Covenant.Options, Settings {
  /** Asks a person whether to keep Blocked changes. A yes covers exactly those shown. */
  readonly approve?: Approve<Call, R> | undefined
  /** What a refusal calls the action. `"transaction"` by default. */
  readonly tool?: string | undefined
  /** For rules that ask who acts. */
  readonly actor?: CovenantInput["actor"]
  /** For rules that ask what the agent did earlier. */
  readonly session?: CovenantInput["session"]
}

/**
 * An action whose changes were kept.
 *
 * @since 0.1.0
 * @category models
 */
export interface Result<A> {
  readonly value: A
  /** The step's id in the history. */
  readonly id: string
  readonly changes: ReadonlyArray<Change>
  /** The judge's remarks, and a note if the action discarded work that `undo` can bring back. */
  readonly advisories: string
  readonly findings: ReadonlyArray<Finding>
}
