import * as Effect from "effect/Effect"
import { attempt, Fault } from "../core/fault.js"
import { optionsChecker } from "../core/options.js"
import { arrayOf, optional, type Shape, text } from "../core/shape.js"
import { ReplayLogError } from "./error.js"
import { compileRedactGlobs } from "./redact/secrets.js"

/**
 * @since 0.1.0
 * @category models
 */
export interface RecordingOptions {
  /**
   * Globs of further files whose text is kept out of the log, as the text of secret files always is. Each glob matches
   * at any depth.
   */
  readonly redact?: ReadonlyArray<string> | undefined
}

const glob: Shape = (value) => {
  if (typeof value !== "string") return text(value)
  if (/^(\/|\.\.(\/|$)|!|[./]*$)/.test(value)) return ": must name files below the root, with no leading / or !"
  const compiled = attempt(() => compileRedactGlobs([value]))
  return compiled instanceof Fault ? `: ${compiled.message}` : undefined
}

export const recordingShapes: Readonly<Record<keyof RecordingOptions, Shape>> = { redact: optional(arrayOf(glob)) }

/**
 * Refuses an option that has the wrong shape or is misspelt. `others` names further valid options, checked elsewhere.
 */
export const checkLogOptions = (
  options: unknown,
  shapes: Readonly<Record<string, Shape>>,
  others?: ReadonlyArray<string>
): Effect.Effect<void, ReplayLogError> =>
  Effect.suspend(() => {
    const refusal = optionsChecker(shapes, others)(options)
    return refusal === undefined ? Effect.void : Effect.fail(new ReplayLogError({ kind: "Io", reason: refusal.reason }))
  })
