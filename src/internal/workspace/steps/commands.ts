// What the text of a call's commands tells, before they run.
import { existsSync, readdirSync, realpathSync } from "node:fs"
import { basename, posix } from "node:path"
import type { CovenantInput, FileChange, ToolCall } from "../../../CovenantInput.js"
import { isFolder } from "../../engine/commands/disk.js"
import { programsIn } from "../../engine/commands/flatten.js"
import { onlyReads } from "../../engine/commands/onlyReads.js"
import { type PlainWrite, plainWrites } from "../../engine/commands/plainWrites.js"
import type { Config } from "../../engine/config/config.js"
import { configNames } from "../../engine/config/configFile.js"
import type { Discipline } from "../../engine/rules/disciplines.js"
import { unlessTooLarge } from "../../engine/runtime/tooLarge.js"
import { NoAnswer } from "../../core/outcome.js"
import { judgedText } from "../../core/text.js"
import { gitMayRunPrograms } from "../git/runsPrograms.js"
import { coverageOf, mayCover, rulesOf } from "../snapshot/coverage.js"
import { bytePath, readPlainFile, statOf, staysInside } from "../snapshot/paths.js"
import { realPlace } from "../service/files.js"
import { defaultMaxFileBytes } from "../../core/limits.js"

const commandsOf = ({ name, args }: ToolCall, { tools }: Pick<CovenantInput, "tools">): Array<string> =>
  tools?.shell.includes(name)
    ? tools.commandArgs.map((key) => args?.[key]).filter((text) => typeof text === "string")
    : []

export const commandsIn = (input: Pick<CovenantInput, "toolCalls" | "tools">): Array<string> =>
  input.toolCalls.flatMap((call) => commandsOf(call, input))

/** A command, with the absolute folder in which it starts. */
export interface PlacedCommand {
  readonly text: string
  readonly cwd: string
}

export const placedCommands = (root: string, input: CovenantInput): Array<PlacedCommand> =>
  input.toolCalls.flatMap((call) =>
    commandsOf(call, input).map((text) => ({ text, cwd: posix.resolve(root, call.cwd ?? ".") }))
  )

/**
 * Git takes its settings from the repository in which it runs. Any `cd` may fail, so every folder on the command's way
 * counts. After a link, `..` means one folder to `cd` and another to `git -C`.
 */
const meetsGitThatRunsPrograms = (command: string, cwd: string): boolean => {
  const programs = unlessTooLarge(() => programsIn(command, cwd))
  if (programs instanceof NoAnswer) return true
  if (!programs.some(({ name }) => name === "git")) return false
  const folders = new Set(programs.flatMap((program) => [program.cwd, posix.normalize(program.cwd)]))
  return [...folders].some((folder) => !isFolder(folder) || gitMayRunPrograms(realpathSync.native(folder)))
}

/**
 * Whether every command in the call provably only reads. Such a call needs no checkpoint, and need not wait for others.
 */
export const provesOnlyReading = (root: string, input: CovenantInput): boolean => {
  const isRead = (call: ToolCall): boolean => call.fileChange === undefined && commandsOf(call, input).length > 0
  return (
    input.toolCalls.every(isRead) &&
    placedCommands(root, input).every(({ text, cwd }) => onlyReads(text) && !meetsGitThatRunsPrograms(text, cwd))
  )
}

export const writesOf = (root: string, input: CovenantInput): Array<PlainWrite> =>
  placedCommands(root, input).flatMap(({ text, cwd }) => plainWrites(text, cwd))

/**
 * The engine refuses any command that names the config, even `cat`. If the command only reads, or its changes will be
 * judged, the name is rewritten as `polydeukes.config.yam[l]`, which the engine does not recognise.
 */
export const withConfigReadable = (root: string, input: CovenantInput, isJudgedAfterwards: boolean): CovenantInput => {
  const commands = commandsIn(input)
  if (!commands.some((text) => configNames.some((name) => text.includes(name)))) return input
  const isSafe = isJudgedAfterwards
    ? !writesOf(root, input).some(({ path }) => configNames.includes(basename(path)))
    : commands.every(onlyReads)
  if (!isSafe) return input
  const respelled = (value: unknown): unknown =>
    typeof value === "string"
      ? configNames.reduce((text, name) => text.replaceAll(name, `${name.slice(0, -1)}[${name.at(-1)}]`), value)
      : value
  const toolCalls = input.toolCalls.map((call) =>
    commandsOf(call, input).length === 0
      ? call
      : { ...call, args: Object.fromEntries(Object.entries(call.args!).map(([key, value]) => [key, respelled(value)])) }
  )
  return { ...input, toolCalls } as CovenantInput
}

const mostFilesListed = 5000

const filesAt = (root: string, path: string): Array<string> => {
  const paths = [path]
  for (const each of paths) {
    if (paths.length > mostFilesListed || !statOf(bytePath(`${root}/${each}`))?.isDirectory()) continue
    paths.push(...readdirSync(`${root}/${each}`).map((name) => `${each}/${name}`))
  }
  return paths.filter((each) => !statOf(bytePath(`${root}/${each}`))?.isDirectory())
}

/** The rule asks where a file is and whether it exists, as `append-only` does, and looks at none of its text. */
const isAboutPaths = ({ blocks, scope, pipelines }: Discipline): boolean =>
  blocks &&
  scope?.source === "target.path" &&
  [...pipelines.values()].every(({ operands, source, hasSteps }) => operands || source === "target.path" || !hasSteps)

/** The new text is not known, so a changed file is shown with the text that it has. */
const predictedChange = (root: string, path: string, effect: PlainWrite["effect"]): FileChange => {
  const file = bytePath(`${root}/${path}`)
  const stats = statOf(file)
  if (stats === undefined) return { kind: "create", path, post: "" }
  const pre = stats.isFile() && stats.size <= defaultMaxFileBytes ? judgedText(readPlainFile(file)) : ""
  return effect === "delete" ? { kind: "delete", path, pre } : { kind: "modify", path, pre, post: pre }
}

/** For a command that runs in no transaction: adds the files that it plainly changes, where a rule on paths covers them. */
export const withPlainWrites = (root: string, config: Config, input: CovenantInput): CovenantInput => {
  const { isReadOnly } = coverageOf(config, [])
  const rules = rulesOf(config).filter(isAboutPaths)
  const shell = input.toolCalls.find((call) => commandsOf(call, input).length > 0)?.name
  if (shell === undefined || rules.length === 0) return input
  // Under the shell tool's own name, the engine would look for a command in these calls.
  const name = `${shell} (writing)`
  const calls = writesOf(root, input).flatMap(({ path: absolute, effect }) => {
    const inRoot = posix.relative(root, realPlace(posix.dirname(absolute)) + `/${basename(absolute)}`)
    const isCovered = (path: string): boolean =>
      existsSync(`${root}/${path}`)
        ? rules.some((rule) => mayCover(rule, path))
        : effect === "write" && isReadOnly(path)
    const paths = staysInside(inRoot) ? filesAt(root, inRoot).filter(isCovered) : []
    return paths.map((path) => ({ name, args: { file_path: path }, fileChange: predictedChange(root, path, effect) }))
  })
  return calls.length === 0 ? input : { ...input, toolCalls: [...input.toolCalls, ...calls] }
}
