// The options that most commands share, and the engine that they choose.
import type * as Layer from "effect/Layer"
import type { Covenant } from "../../Covenant.js"
import * as Embedded from "../../Embedded.js"
import { findOnPath } from "../../internal/pdks/executables.js"
import type { Memory } from "../../Memory.js"
import * as NodePdks from "../../NodePdks.js"
import { choice, number, type Option, text, toggle, type ValuesOf, withDefault } from "./command.js"

export interface Engine {
  readonly name: "pdks" | "embedded"
  /** For people: the name, and the executable if there is one. */
  readonly label: string
  readonly executable: string | undefined
  /** In milliseconds. */
  readonly timeout: number
  readonly layer: Layer.Layer<Covenant | Memory>
}

export const root: Option<string> = withDefault(
  text("DIR", "The folder that holds the config; the current one by default."),
  "."
)

export const json: Option<boolean> = toggle("Print the encoded result, with the engine's name, as one line of JSON.")

export const configLayer: Option<string | undefined> = text("FILE", "A second file of rules, relative to the root.")

/** In seconds. */
export const timeout: Option<number> = withDefault(
  number("SECONDS", "The deadline of each check, search or diff from git; 60 by default.", {
    pattern: /^\d*\.?\d+$/,
    words: "a number of seconds"
  }),
  60
)

export const engineOptions = {
  engine: choice(["auto", "pdks", "embedded"], "auto, the default, takes pdks if one is on PATH."),
  executable: text("FILE", "The pdks to run, instead of the one on PATH."),
  timeout
}

export const chooseEngine = (options: ValuesOf<typeof engineOptions>): Engine => {
  const { engine = "auto" } = options
  const timeout = options.timeout * 1000
  const executable = options.executable ?? (engine === "embedded" ? undefined : findOnPath("pdks"))
  if (engine === "embedded" || (engine === "auto" && executable === undefined)) {
    // An executable given to this engine reaches it with the call, and is refused there.
    return { name: "embedded", label: "embedded", executable, timeout, layer: Embedded.layerWith({ timeout }) }
  }
  const label = executable === undefined ? "pdks" : `pdks at ${executable}`
  return { name: "pdks", label, executable, timeout, layer: NodePdks.layerWith({ executable, timeout }) }
}
