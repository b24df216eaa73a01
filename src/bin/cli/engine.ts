import * as HelpDoc from "@effect/cli/HelpDoc"
import * as Options from "@effect/cli/Options"
import * as ValidationError from "@effect/cli/ValidationError"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import type { Covenant } from "../../Covenant.js"
import * as Embedded from "../../Embedded.js"
import { findOnPath } from "../../internal/pdks/executables.js"
import type { Memory } from "../../Memory.js"
import * as NodePdks from "../../NodePdks.js"

export interface Engine {
  readonly name: "pdks" | "embedded"
  /** For people: the name, and the executable if there is one. */
  readonly label: string
  readonly executable: string | undefined
  readonly timeout: Duration.DurationInput
  readonly layer: Layer.Layer<Covenant | Memory>
}

export const optionalText = (
  name: string,
  placeholder: string,
  description: string
): Options.Options<string | undefined> =>
  Options.text(name).pipe(
    Options.withPseudoName(placeholder),
    Options.withDescription(description),
    Options.optional,
    Options.map(Option.getOrUndefined)
  )

/** The parser's own numbers complain without naming their option. */
export const optionalNumber = (
  name: string,
  placeholder: string,
  description: string,
  expected: { readonly pattern: RegExp; readonly words: string }
): Options.Options<number | undefined> =>
  Options.mapEffect(optionalText(name, placeholder, description), (text) =>
    text === undefined || expected.pattern.test(text)
      ? Effect.succeed(text === undefined ? undefined : Number(text))
      : Effect.fail(ValidationError.invalidValue(HelpDoc.p(`--${name} needs ${expected.words}, not '${text}'`)))
  )

export const root: Options.Options<string> = Options.text("root").pipe(
  Options.withPseudoName("DIR"),
  Options.withDescription("The folder that holds the config; the current one by default."),
  Options.withDefault(".")
)

export const json: Options.Options<boolean> = Options.boolean("json").pipe(
  Options.withDescription("Print the encoded result, with the engine's name, as one line of JSON.")
)

/** In milliseconds. */
export const timeout: Options.Options<number> = optionalNumber(
  "timeout",
  "SECONDS",
  "The deadline of each check or search; 60 by default.",
  {
    pattern: /^\d*\.?\d+$/,
    words: "a number of seconds"
  }
).pipe(Options.map((seconds = 60) => seconds * 1000))

export const engine: Options.Options<Engine> = Options.all({
  choice: Options.choice("engine", ["auto", "pdks", "embedded"]).pipe(
    Options.withDescription("auto, the default, takes pdks if one is on PATH, and else the embedded engine."),
    Options.withDefault("auto")
  ),
  given: optionalText("executable", "FILE", "The pdks to run, instead of the one on PATH."),
  timeout
}).pipe(
  Options.map(({ choice, given, timeout }): Engine => {
    const executable = given ?? (choice === "embedded" ? undefined : findOnPath("pdks"))
    if (choice === "embedded" || (choice === "auto" && executable === undefined)) {
      // An executable given to this engine reaches it with the call, and is refused there.
      return { name: "embedded", label: "embedded", executable, timeout, layer: Embedded.layerWith({ timeout }) }
    }
    const label = executable === undefined ? "pdks" : `pdks at ${executable}`
    return { name: "pdks", label, executable, timeout, layer: NodePdks.layerWith({ executable, timeout }) }
  })
)
