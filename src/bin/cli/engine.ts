// The options that most commands share, and the engine that they choose.
import type * as Layer from "effect/Layer"
import { relative } from "node:path"
import type { Covenant } from "../../Covenant.js"
import * as Embedded from "../../Embedded.js"
import { nearestRoot } from "../../internal/hosts/hooks/root.js"
import { findOnPath } from "../../internal/pdks/executables.js"
import type { Memory } from "../../Memory.js"
import * as NodePdks from "../../NodePdks.js"
import { choice, number, type Option, text, toggle, type ValuesOf, withDefault } from "./command.js"

export interface ChosenEngine {
  readonly name: "pdks" | "embedded"
  /** The engine as it is shown to people: its name, and its executable if it has one. */
  readonly label: string
  readonly executable: string | undefined
  /** The deadline of each call, in milliseconds. */
  readonly timeout: number
  readonly layer: Layer.Layer<Covenant | Memory>
}

export const root: Option<string> = withDefault(
  text("DIR", "The folder that holds the config; the current one by default."),
  "."
)

/** For the commands on the history, which people also run from a subfolder. */
export const nearbyRoot: Option<string | undefined> = text(
  "DIR",
  "The folder that holds the config; by default the current one, or the nearest one above it."
)

export const rootOrNearest = (given: string | undefined): string => given ?? nearestRoot(".") ?? "."

/** A path is relative to the root if one was given, and otherwise to the current folder. */
export const pathsFor = (root: string | undefined, paths: ReadonlyArray<string>): Array<string> =>
  paths.map((path) => (root === undefined ? relative(rootOrNearest(root), path) : path))

export const json: Option<boolean> = toggle("Print the result and the engine's name as one line of JSON.")

export const configLayer: Option<string | undefined> = text("FILE", "A second file of rules, relative to the root.")

export const store: Option<string | undefined> = text(
  "DIR",
  "Where checkpoints and the history are stored, outside the root."
)

export const seconds = (description: string): Option<number | undefined> =>
  number("SECONDS", description, { pattern: /^\d*\.?\d+$/, words: "a number of seconds" })

const defaultSeconds = 60

export const timeout: Option<number> = withDefault(
  seconds("The deadline for each check, search or git diff; 60 by default."),
  defaultSeconds
)

export const engineOptions = {
  engine: choice(
    ["auto", "pdks", "embedded"],
    "The default, auto, uses pdks if it is on PATH, and otherwise the embedded engine."
  ),
  executable: text("FILE", "The pdks to run, instead of the one on PATH."),
  timeout
}

export const chooseEngine = (
  options: Omit<ValuesOf<typeof engineOptions>, "timeout"> & { readonly timeout: number | undefined }
): ChosenEngine => {
  const { engine = "auto" } = options
  const timeout = (options.timeout ?? defaultSeconds) * 1000
  const executable = options.executable ?? (engine === "embedded" ? undefined : findOnPath("pdks"))
  if (engine === "embedded" || (engine === "auto" && executable === undefined)) {
    // If an executable was given, it is passed on with each call, and the embedded engine refuses it there.
    return { name: "embedded", label: "embedded", executable, timeout, layer: Embedded.layerWith({ timeout }) }
  }
  const label = executable === undefined ? "pdks" : `pdks at ${executable}`
  return { name: "pdks", label, executable, timeout, layer: NodePdks.layerWith({ executable, timeout }) }
}
