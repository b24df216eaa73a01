// Converts between a check's settings and the arguments of `pdks covenant check`.
import type { CheckSettings } from "../core/request.js"

export interface CheckArguments extends CheckSettings {
  /** What stdin holds. */
  readonly mode: "input" | "diff" | "input-failure"
}

export const usage: string =
  "usage: pdks covenant check [--diff | --input-failure] [--enforce advise|block] [--unattended] " +
  "[--config-layer <path>] [--telemetry-path <path>] | pdks explain | pdks init | pdks --version | " +
  "pdks docs [topic | search <query> | show <document-id>] | pdks <extension> [args...]"

// pdks would mistake a path that starts with `--` for a flag.
const asValue = (path: string): string => (path.startsWith("--") ? `./${path}` : path)

export const printCheckArguments = (
  mode: "input" | "diff",
  { enforce, configLayer, telemetryPath }: CheckSettings
): Array<string> => [
  "covenant",
  "check",
  ...(mode === "diff" ? ["--diff", "--enforce", enforce] : ["--enforce", enforce, "--unattended"]),
  ...(configLayer === undefined ? [] : ["--config-layer", asValue(configLayer)]),
  ...(telemetryPath === undefined ? [] : ["--telemetry-path", asValue(telemetryPath)])
]

const switches = ["--diff", "--input-failure", "--unattended"]
const options = ["--enforce", "--config-layer", "--telemetry-path"]

/** Returns `undefined` if the arguments are not valid usage. */
export const readCheckArguments = ([noun, verb, ...words]: ReadonlyArray<string>): CheckArguments | undefined => {
  if (noun !== "covenant" || verb !== "check") return undefined
  const flags = new Map<string, string>()
  for (let i = 0; i < words.length; i++) {
    const flag = words[i]!
    const value = switches.includes(flag) ? "on" : options.includes(flag) ? words[++i] : undefined
    if (!value || value.startsWith("--") || flags.has(flag)) return undefined
    flags.set(flag, value)
  }
  const enforce = flags.get("--enforce") ?? "advise"
  if (enforce !== "advise" && enforce !== "block") return undefined
  if (flags.has("--diff") && flags.has("--input-failure")) return undefined
  return {
    mode: flags.has("--diff") ? "diff" : flags.has("--input-failure") ? "input-failure" : "input",
    enforce,
    attended: !flags.has("--unattended"),
    configLayer: flags.get("--config-layer"),
    telemetryPath: flags.get("--telemetry-path")
  }
}
