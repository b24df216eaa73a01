import { type Command, flagOf } from "./command.js"

type Named = readonly [name: string, command: Command]

const table = (rows: ReadonlyArray<readonly [string, string]>): string => {
  const width = Math.max(...rows.map(([left]) => left.length)) + 2
  return rows.map(([left, right]) => `  ${left.padEnd(width)}${right}`).join("\n")
}

export const overview = (commands: ReadonlyArray<Named>): string =>
  [
    "Holds coding agents to a project's Polydeukes rules. The exit status is 0 if Upheld, 2 if Blocked and 3 if Unjudged.",
    "$ pdks-effect COMMAND [--help]",
    table(commands.map(([name, { description }]) => [name, description.split("\n", 1)[0]!]))
  ].join("\n\n")

export const helpFor = ([name, { description, operands = [], options }]: Named): string =>
  [
    description,
    ["$ pdks-effect", name, "[OPTIONS]", ...operands].join(" "),
    table(
      Object.entries(options).map(([key, option]) => [
        `--${flagOf(key)} ${option.placeholder ?? ""}`.trimEnd(),
        option.description
      ])
    )
  ].join("\n\n")

/** Generates a script that lets a shell complete the commands and their flags. */
export const completions = (shell: string, commands: ReadonlyArray<Named>): string => {
  const names = commands.map(([name]) => name).join(" ")
  const flags = commands.map(([name, { options }]) => [name, Object.keys(options).map(flagOf)] as const)
  if (shell === "fish") {
    const lines = flags.map(([name, own]) => `-n '__fish_seen_subcommand_from ${name}' -l ${own.join(" -l ")}`)
    return [`-n __fish_use_subcommand -f -a '${names}'`, ...lines].map((l) => `complete -c pdks-effect ${l}`).join("\n")
  }
  return [
    ...(shell === "zsh" ? ["autoload -U +X bashcompinit && bashcompinit"] : []),
    "_pdks_effect() {",
    `  local offered='${names}'`,
    '  case "${COMP_WORDS[1]}" in',
    ...flags.map(([name, own]) => `    ${name}) offered='--${own.join(" --")}' ;;`),
    "  esac",
    '  COMPREPLY=($(compgen -W "$offered" -- "${COMP_WORDS[COMP_CWORD]}"))',
    "}",
    "complete -o default -F _pdks_effect pdks-effect"
  ].join("\n")
}
