import { posix } from "node:path"
import { argument, filePath, optionsChecker } from "../../core/options.js"
import type { NoAnswer } from "../../core/outcome.js"
import { anyObject, arrayOf, expecting, oneOf, optional, refined, text } from "../../core/shape.js"
import { checkOptionNames } from "../../verbs/requests.js"

/**
 * How a transaction works. The agents' guards and pipelines take these too.
 *
 * @since 0.1.0
 * @category models
 */
export interface Settings {
  /** By default only what was refused is undone. `"all"` undoes the whole step, for a tree that nobody else touches. */
  readonly undo?: "refused" | "all" | undefined
  /** By default, what an Upheld step leaves running runs on. `"end"` ends it before the verdict. */
  readonly background?: "keep" | "end" | undefined
  /** The branch on which a file stops being the agent's own. By default it is the remote's default branch. */
  readonly base?: string | undefined
  /** Judge the changes as one diff, as for a whole turn. By default each is judged as an edit of a whole file. */
  readonly changeSet?: boolean | undefined
  /** Ignored folders to judge as well, relative to the root. */
  readonly include?: ReadonlyArray<string> | undefined
  /** Fail with the refusal, and undo nothing. */
  readonly reportOnly?: boolean | undefined
  /** A folder outside the root. By default `POLYDEUKES_STORE`, or `polydeukes-effect` in the user's state folder. */
  readonly store?: string | undefined
  /** A larger file is saved only if a rule guards it. 25 MiB by default. */
  readonly maxFileBytes?: number | undefined
  /** The most that a checkpoint may hold, and the most that the history holds. 2 GiB by default. */
  readonly maxStoreBytes?: number | undefined
}

const flag = optional(expecting("boolean", (value) => typeof value === "boolean"))

const byteCount = optional(expecting("a number of bytes", (value) => typeof value === "number" && value > 0))

const settingShapes = {
  undo: optional(oneOf("refused", "all")),
  background: optional(oneOf("keep", "end")),
  base: optional(argument),
  changeSet: flag,
  include: optional(
    arrayOf(
      refined<string>(filePath, (path) => !/^\.\.(\/|$)/.test(posix.normalize(path)), ": must lie inside the root")
    )
  ),
  reportOnly: flag,
  store: optional(filePath),
  maxFileBytes: byteCount,
  maxStoreBytes: byteCount
}

export const refuseSettings: (settings: unknown) => NoAnswer | undefined = optionsChecker(settingShapes)

export const refuseTransactionOptions: (options: unknown) => NoAnswer | undefined = optionsChecker(
  {
    ...settingShapes,
    approve: optional(expecting("a function", (value) => typeof value === "function")),
    tool: optional(refined<string>(text, (name) => name !== "", ": must not be empty")),
    actor: optional(anyObject),
    session: optional(anyObject)
  },
  checkOptionNames
)

/** The option `transaction`, which is on unless it is `false`. */
export const settingsOf = (option: boolean | Settings = true): Settings | undefined =>
  option === true ? {} : option || undefined
