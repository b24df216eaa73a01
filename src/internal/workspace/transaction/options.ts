import { posix } from "node:path"
import { filePath, optionsChecker } from "../../core/options.js"
import type { NoAnswer } from "../../core/outcome.js"
import { anyObject, arrayOf, expecting, optional, refined, text } from "../../core/shape.js"
import { checkOptionNames } from "../../verbs/requests.js"

/**
 * How a transaction works. The agent hosts and pipelines take these too.
 *
 * @since 0.1.0
 * @category models
 */
export interface Settings {
  /** Judge the changes as one diff, as for a whole turn. By default each is judged as an edit of a whole file. */
  readonly changeSet?: boolean | undefined
  /** Ignored folders to cover as well, relative to the root. */
  readonly include?: ReadonlyArray<string> | undefined
  /** Fail with the refusal and undo nothing, for a tree that a person edits at the same time. */
  readonly reportOnly?: boolean | undefined
  /** A folder outside the root. By default `POLYDEUKES_STORE`, or `polydeukes-effect` in the user's state folder. */
  readonly store?: string | undefined
  /** A larger file is not saved, and is judged by its path alone. 25 MiB by default. */
  readonly maxFileBytes?: number | undefined
  /** The most that a checkpoint may hold, and the most that is kept from undos. 2 GiB by default. */
  readonly maxStoreBytes?: number | undefined
}

export const defaultMaxFileBytes: number = 25 * 1024 * 1024

export const defaultMaxStoreBytes: number = 2 * 1024 * 1024 * 1024

const flag = optional(expecting("boolean", (value) => typeof value === "boolean"))

const byteCount = optional(expecting("a number of bytes", (value) => typeof value === "number" && value > 0))

const settingShapes = {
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
