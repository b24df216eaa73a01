// Finds where a check breaks the rules under `adapters.effect`.
import { NoAnswer } from "../../core/outcome.js"
import type { Check, FileChange, Input } from "../../core/request.js"
import { isObject, isString } from "../../core/values.js"
import { onlyPretends } from "../commands/arguments.js"
import { programsIn } from "../commands/flatten.js"
import { matchForm } from "../commands/forms.js"
import { whyIrreversible } from "../commands/irreversible/irreversible.js"
import { writesOf } from "../commands/plainWrites.js"
import { type Program, unknown } from "../commands/program.js"
import { commandLines, defaultRoster } from "../judge/input.js"
import { under } from "../runtime/paths.js"
import { unlessTooLarge } from "../runtime/tooLarge.js"
import { redacted } from "../secrets/masker.js"
import type { ProjectSecrets } from "../secrets/project.js"
import type { Selection } from "../secrets/selection.js"
import { stagedSecrets } from "../secrets/staging.js"
import { changesIn } from "./quotes.js"
import type { AdapterRule } from "./rules.js"

export interface Break {
  readonly rule: AdapterRule
  readonly message: string
  readonly path?: string
  readonly line?: number
}

const longestQuote = 200

const quoted = ({ name, args }: Program): string => {
  const words = [name, ...args].join(" ").replaceAll(unknown, "…")
  return `'${words.length > longestQuote ? `${words.slice(0, longestQuote).toWellFormed()}…` : words}'`
}

const programsOf = ({ toolCalls, tools = defaultRoster }: Input, root: string): Array<Program> => {
  const lines = toolCalls.flatMap((call) => (commandLines(call, tools) ?? []).map((line) => ({ line, cwd: call.cwd })))
  // `Evidence.shell` gives each of a command's variables as a call of its own.
  const exports = new Set(lines.map(({ line }) => line).filter((line) => /^export \w+='(?:[^']|'\\'')*'$/.test(line)))
  const preamble = [...exports].map((line) => `${line}\n`).join("")
  return lines
    .filter(({ line }) => !exports.has(line))
    .flatMap(({ line, cwd }) => programsIn(preamble + line, cwd ? under(root, cwd) : root, root))
    .filter((program) => !onlyPretends(program))
}

const commandBreaks = (rule: AdapterRule, program: Program, root: string): Array<Break> => {
  if (rule.kind === "forbid-run" && matchForm(rule.form, program.name, program) !== undefined) {
    return [{ rule, message: `${quoted(program)} runs '${rule.words}', which is forbidden` }]
  }
  const why = rule.kind === "irreversible" ? whyIrreversible(program, root, rule.except) : undefined
  return why === undefined ? [] : [{ rule, message: `${quoted(program)} cannot be undone: ${why}` }]
}

type SecretRule = AdapterRule & Selection

const readBreaks = (
  rule: SecretRule,
  { toolCalls, tools = defaultRoster }: Input,
  secrets: ProjectSecrets
): Array<Break> =>
  toolCalls.flatMap(({ name, args, cwd, fileChange }) => {
    if (fileChange !== undefined || tools.shell.includes(name) || !isObject(args)) return []
    const paths = [args.file_path, args.path]
      .filter(isString)
      .map((path) => secrets.local(cwd ? under(cwd, path) : path))
    const message = "this file holds secrets, so it may not be read; a program may still load it"
    return paths.filter(rule.covers).map((path) => ({ rule, path, message }))
  })

/** Once a secret file has another name, its values are no longer known, so nothing would mask them or keep them from git. */
const renamingBreaks = (rule: SecretRule, programs: ReadonlyArray<Program>, secrets: ProjectSecrets): Array<Break> =>
  programs.flatMap((program) => {
    const paths = program.name === "mv" && !program.isElsewhere ? writesOf(program) : []
    const [from, to] = paths.length === 2 ? paths.map(({ path }) => secrets.local(path)) : []
    if (from === undefined || to === undefined || paths[1]!.effect !== "write") return []
    if (!rule.covers(from) || rule.covers(to) || to.startsWith("../")) return []
    const message = `this file holds secrets, which would not be kept secret as ${to}; instead: choose a name that the rule covers, such as .env.old or old.key`
    return secrets.filesUnder(rule).includes(from) ? { rule, path: from, message } : []
  })

const lineAt = ({ post = "", postLines }: FileChange, offset: number): number => {
  const line = post.slice(0, offset).split("\n").length
  return postLines?.[line - 1] ?? line
}

const masksIn = (text: string): number => text.split(redacted).length - 1

const changeBreaks = (
  rule: SecretRule,
  changes: ReadonlyArray<FileChange>,
  secrets: ProjectSecrets,
  isSecret: (path: string) => boolean
): Array<Break> => {
  const { origins, valuesIn } = secrets.valuesUnder([rule], changes)
  if (origins.size === 0) return []
  const isPlain = ({ path }: FileChange): boolean => !isSecret(secrets.local(path))
  // A file that is moved keeps the values that it had.
  const moved = valuesIn(
    changes.flatMap((change) => (change.kind === "delete" && isPlain(change) ? (change.pre ?? "") : [])).join("\n")
  )

  return changes.flatMap((change) => {
    const { pre = "", post = "" } = change
    const [before, after] = [valuesIn(pre), valuesIn(post)]
    const at = (offset: number) => ({ rule, path: secrets.local(change.path), line: lineAt(change, offset) })
    const added = [...after].filter(([value]) => isPlain(change) && !before.has(value) && !moved.has(value))
    const lost = [...before.keys()].filter((value) => !after.has(value) && masksIn(post) > masksIn(pre))
    return [
      ...added.map(([value, offset]) => ({
        ...at(offset),
        message: `it copies a secret (${origins.get(value)}); have the program load it instead`
      })),
      ...lost.map((value) => ({
        ...at(post.indexOf(redacted)),
        message: `it writes a mask over a secret (${origins.get(value)}), which would be lost; change only the lines that you mean to`
      }))
    ]
  })
}

const runsCommand = ({ toolCalls, tools = defaultRoster }: Input): boolean =>
  toolCalls.some(({ name }) => tools.shell.includes(name))

/** It throws a `NoAnswer` for a command that cannot be read, and a `Fault` for such a diff. */
export const breaksOf = (
  rules: ReadonlyArray<AdapterRule>,
  check: Check,
  root: string,
  secrets: () => ProjectSecrets
): Array<Break> => {
  const secretRules = rules.filter((rule) => rule.kind === "secret")
  const parsed = "input" in check && rules.length > 0 ? unlessTooLarge(() => programsOf(check.input, root)) : []
  // A `secret` rule rests on masking, so a command that does not parse is a fault only for the other rules.
  if (parsed instanceof NoAnswer && secretRules.length < rules.length) throw parsed
  const programs = parsed instanceof NoAnswer ? [] : parsed
  const changes = secretRules.length > 0 ? changesIn(check) : []
  // A command may create a secret file, so the files are searched again before its changes are judged.
  if (secretRules.length > 0 && "input" in check && runsCommand(check.input)) secrets().refresh()
  const isSecret = (path: string): boolean => secretRules.some(({ covers }) => covers(path))
  const breaks = rules.flatMap((rule) => {
    if (rule.kind !== "secret") return programs.flatMap((program) => commandBreaks(rule, program, root))
    const ofCalls =
      "input" in check
        ? [
            ...readBreaks(rule, check.input, secrets()),
            ...renamingBreaks(rule, programs, secrets()),
            ...stagedSecrets(programs, root, rule, secrets()).map((each) => ({ rule, ...each }))
          ]
        : []
    return changes.length === 0 ? ofCalls : ofCalls.concat(changeBreaks(rule, changes, secrets(), isSecret))
  })
  return [...new Map(breaks.map((each) => [`${each.rule.id}\0${each.path}\0${each.message}`, each])).values()]
}
