import type { Finding } from "../../../Verdict.js"

/**
 * @since 0.1.0
 * @category models
 */
export interface Options {
  /** The folder that holds the config. */
  readonly repoRoot: string
  /** The store that the steps were given, if that is not the default one. */
  readonly store?: string | undefined
}

/**
 * One file that a step changed.
 *
 * @since 0.1.0
 * @category models
 */
export interface Change {
  /** Relative to the root. */
  readonly path: string
  readonly kind: "create" | "modify" | "delete"
  /** The guard undid this change, because it was refused. */
  readonly undone: boolean
}

/**
 * One guarded write, command, transaction or undo. Secrets in it are masked.
 *
 * @since 0.1.0
 * @category models
 */
export interface Step {
  readonly id: string
  /** In ISO 8601. */
  readonly time: string
  readonly tool: string
  readonly command?: string | undefined
  /** The file that a refused call named. */
  readonly target?: string | undefined
  readonly verdict: "Upheld" | "Blocked" | "Unjudged"
  /** A person said yes to what the rules had Blocked. */
  readonly approved: boolean
  readonly findings: ReadonlyArray<Finding>
  /** For a refusal that no finding explains. */
  readonly reason?: string | undefined
  readonly changes: ReadonlyArray<Change>
  /** What else it changed, in words, such as `the branch main` or `the stash`. */
  readonly git: ReadonlyArray<string>
}

/**
 * How many steps a rule has refused, and on how many it has advised.
 *
 * @since 0.1.0
 * @category models
 */
export interface RuleCount {
  readonly rule: string
  readonly refused: number
  readonly advised: number
}

/**
 * @since 0.1.0
 * @category models
 */
export interface UndoOptions extends Options {
  /** By default, the last step that changed a file. The start of an id is enough. */
  readonly id?: string | undefined
  /** Only these files or folders, relative to the root. */
  readonly paths?: ReadonlyArray<string> | undefined
  /** Also overwrite the files that have changed since the step. */
  readonly force?: boolean | undefined
}

/**
 * @since 0.1.0
 * @category models
 */
export interface Undone {
  /** The step that was taken back. */
  readonly step: Step
  /** The undo's own id, by which it can be taken back in turn. It is absent if nothing was changed. */
  readonly id?: string | undefined
  readonly restored: ReadonlyArray<string>
  readonly removed: ReadonlyArray<string>
  /** What has changed since the step, and was left as it is. */
  readonly left: ReadonlyArray<string>
  /** What could not be put back, each with its cause. */
  readonly failed: ReadonlyArray<string>
}
