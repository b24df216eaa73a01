export interface Arguments {
  readonly mode: "input" | "diff" | "input-failure"
  readonly enforce: "advise" | "block"
  readonly unattended: boolean
  readonly configLayer: string | undefined
  readonly telemetryPath: string | undefined
}

export const usage: string =
  "usage: pdks covenant check [--diff | --input-failure] [--enforce advise|block] [--unattended] " +
  "[--config-layer <path>] [--telemetry-path <path>] | pdks explain | pdks init | pdks --version | " +
  "pdks docs [topic | search <query> | show <document-id>] | pdks <extension> [args...]"

const switches = ["--diff", "--input-failure", "--unattended"]
const options = ["--enforce", "--config-layer", "--telemetry-path"]

/** Reads the words after `covenant`; `undefined` is a usage error. */
export const parseArguments = (words: ReadonlyArray<string>): Arguments | undefined => {
  if (words[0] !== "check") return undefined
  const flags = new Map<string, string>()
  for (let i = 1; i < words.length; i++) {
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
    unattended: flags.has("--unattended"),
    configLayer: flags.get("--config-layer"),
    telemetryPath: flags.get("--telemetry-path")
  }
}
