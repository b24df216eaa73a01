// Some programs, such as `sudo` and `xargs`, run another command. This file works out which command, and where it runs.
import { type Arguments, flagsBefore, hasFlag, readArguments, textsOf, flagValues } from "./arguments.js"
import { formOf, matchForm } from "./forms.js"
import { foundBy } from "./printed.js"
import { pathFrom, type Program, unknown } from "./program.js"

type Inner = Partial<Pick<Program, "cwd" | "stdin" | "isElsewhere" | "isThrowaway">> &
  (
    | { readonly words: ReadonlyArray<string> }
    /** A command line for a shell to read. `parameters` are that shell's `$0`, `$1` and so on. */
    | { readonly script: string; readonly parameters?: ReadonlyArray<string> }
  )

/** Each of these forms runs the rest of its words as a command. */
const prefixes = [
  "sudo|doas|env|command|builtin|exec|nohup|nice|ionice|time|stdbuf|setsid|caffeinate|unbuffer|busybox|xcrun|corepack",
  "timeout|gtimeout|flock *",
  "microk8s|sail",
  "npx|pnpx|bunx|uvx|cross-env|env-cmd",
  "npm|pnpm|yarn|bun exec|x|dlx",
  "pnpm|yarn|bun run",
  "yarn workspace * run|exec",
  "yarn workspace *",
  "mise exec|x *@*",
  "mise exec|x",
  "uv tool run",
  "uv|poetry|pipenv|pipx|pdm|hatch|conda|dotenvx|dotenv|doppler|op|railway|infisical run",
  "bundle|asdf|rbenv|pyenv exec",
  "direnv|aws-vault|nvm exec *",
  "dotenv|pnpm|yarn|bun|python|node|ruby|php"
].map(formOf)

/** Each of these forms runs the rest of its words as a command in a container or on another machine. */
const prefixesElsewhere = [
  "docker|podman|nerdctl|docker-compose|podman-compose exec|run *",
  "docker|podman|nerdctl compose|container exec|run *",
  "kubectl|oc exec *",
  "heroku run"
].map(formOf)

/** Each of these forms joins the rest of its words, and passes the result to a shell. */
const joining = ["watch", "ssh *", "git submodule foreach"].map(formOf)

const shells = ["sh", "bash", "zsh", "dash", "ksh", "ash", "fish"]

const elsewhere = { cwd: `/tmp/${unknown}`, isElsewhere: true }

/** `ssh` starts in a home folder, where nothing is temporary. */
const overSsh = { cwd: `/home/${unknown}`, isElsewhere: true, isThrowaway: false }

/** Finds the first form that the program matches. Returns the words after the form, and the wrapper's own flags. */
const after = (forms: typeof prefixes, program: Program): { words: Array<string>; own: Arguments } | undefined => {
  const count = forms.map((form) => matchForm(form, program.name, program)).find((each) => each !== undefined)
  if (count === undefined) return undefined
  return { words: program.args.slice(program.operands[count]?.at ?? Infinity), own: flagsBefore(program, count) }
}

const ofShell = (program: Program): Array<Inner> => {
  // A shell's options may also start with a plus, as in `+x` and `+o history`. None of those changes what it runs.
  const asFlag = (word: string): string => (/^\+\w*o$/i.test(word) ? "-o" : /^\+\w+$/.test(word) ? "-x" : word)
  const read = readArguments(program.name, program.args.map(asFlag))
  const [first, ...rest] = program.args.slice(read.operands[0]?.at ?? Infinity)
  const own = flagsBefore(read, 0)
  if (hasFlag(own, "n")) return []
  if (hasFlag(own, "c")) return [{ script: first ?? "", parameters: rest }]
  const readsStdin = first === undefined || first === "-" || first === "/dev/stdin" || hasFlag(own, "s")
  return readsStdin ? [{ script: program.stdin, stdin: unknown }] : [{ words: [first, ...rest] }]
}

const ofXargs = (program: Program): Array<Inner> => {
  const { words, own } = after([formOf("xargs")], program)!
  const [mark = hasFlag(own, "i", "replace") ? "{}" : undefined] = flagValues(own, "I", "J")
  const items = program.stdin.split(mark === undefined ? /\s+/ : "\n").filter(Boolean)
  if (mark === undefined) return [{ words: [...words, ...items], stdin: unknown }]
  return items.map((item) => ({ words: words.map((word) => word.split(mark).join(item)), stdin: unknown }))
}

const ofFind = ({ args }: Program): Array<Inner> => {
  const paths = foundBy(args)
  const actions = args.join("\0").matchAll(/\0-(?:exec|ok)(?:dir)?\0(.*?)(?:\0[;+](?=\0|$)|$)/gs)
  const commands = Array.from(actions, ([, action]) => action!.split("\0"))
  if (args.includes("-delete")) commands.push(["unlink", "--", "{}"])
  return commands.flatMap((words) => paths.map((path) => ({ words: words.map((word) => word.split("{}").join(path)) })))
}

/** Returns the words after the first one that matches, or none. */
const wordsAfter = (args: ReadonlyArray<string>, flag: RegExp): Array<string> => {
  const at = args.findIndex((word) => flag.test(word))
  return at === -1 ? [] : args.slice(at + 1)
}

/** `fd` and `parallel` put each item in place of `{}`, or else at the end. */
const withItem = (words: ReadonlyArray<string>, item: string): Array<string> =>
  words.some((word) => word.includes("{}")) ? words.map((word) => word.split("{}").join(item)) : [...words, item]

const ofFd = ({ args }: Program): Array<Inner> => {
  const words = wordsAfter(args, /^(?:-[xX]|--exec(?:-batch)?)$/)
  return words.length === 0 ? [] : [{ words: withItem(words, `./${unknown}`) }]
}

const ofParallel = (program: Program): Array<Inner> => {
  const { words } = after([formOf("parallel")], program)!
  const end = words.indexOf(":::")
  const [command, items] =
    end === -1 ? [words, program.stdin.trim().split("\n")] : [words.slice(0, end), words.slice(end + 1)]
  // With no command, each item is one.
  return items.map((item) => ({
    script: command.length === 0 ? item : withItem(command, '"$1"').join(" "),
    parameters: ["", item]
  }))
}

/** The table allows `kubectl delete pod/a` by its first operand, so the resources after that are judged without it. */
const deletingPodAndMore = formOf("kubectl|oc delete pod/*|pods/*|job/* */*")

/** `git -c alias.NAME=WORDS` defines a subcommand for this one call. */
const ofGitAlias = (program: Program): Array<Inner> => {
  const prefix = `alias.${textsOf(program)[0]}=`
  const alias = flagValues(program, "c")
    .findLast((setting) => setting.startsWith(prefix))
    ?.slice(prefix.length)
  if (alias === undefined) return []
  const script = `${alias.startsWith("!") ? alias.slice(1) : `git ${alias}`} "$@"`
  return [{ script, parameters: program.args.slice(program.operands[0]!.at) }]
}

const ofPrefix = (program: Program): Array<Inner> => {
  const { name, args, cwd } = program
  const { words, own } = after(prefixes, program) ?? {}
  if (words === undefined || own === undefined) return []
  if (name === "command" && hasFlag(own, "v", "V")) return []
  // `pnpm rm` and the like are the package manager's own commands. They do not run the programs of the same names.
  const subcommand = textsOf(program)[textsOf(program)[0] === "workspace" ? 2 : 0] ?? ""
  if (/^(?:pnpm|yarn|bun)$/.test(name) && /^(?:rm|unlink|install|ln)$/.test(subcommand)) return []
  const [module] = name === "python" ? flagValues(own, "m") : []
  if (module) return [{ words: [module, ...args.slice(args.findIndex((arg) => arg.endsWith(module)) + 1)] }]
  const place = { cwd: flagValues(own, "chdir", "dir", "cwd", "directory").reduce(pathFrom, cwd) }
  const [script] = flagValues(own, "call", "command", "split-string")
  return [script === undefined ? { words, ...place } : { script: [script, ...words].join(" "), ...place }]
}

export const innerCommands = (program: Program): Array<Inner> => {
  const { name } = program
  if (shells.includes(name)) return ofShell(program)
  if (name === "xargs") return ofXargs(program)
  if (name === "find") return ofFind(program)
  if (name === "fd" || name === "fdfind") return ofFd(program)
  if (name === "parallel") return ofParallel(program)
  if (name === "nix") return [{ words: wordsAfter(program.args, /^(?:-c|--command)$/) }]
  if (matchForm(deletingPodAndMore, name, program))
    return [{ words: [name, ...program.args.toSpliced(program.operands[1]!.at, 1)] }]
  if (name === "su" || name === "script") return flagValues(program, "command").map((script) => ({ script }))
  const joined = after(joining, program)?.words.join(" ")
  if (joined !== undefined) return [{ script: joined || program.stdin, ...(name === "ssh" && overSsh) }]
  if (name === "git") return [...ofGitAlias(program), ...flagValues(program, "exec").map((script) => ({ script }))]
  const contained = after(prefixesElsewhere, program)
  if (contained === undefined) return ofPrefix(program)
  const isNew = /^(?:docker|podman|nerdctl)$/.test(name) && textsOf(program)[0] === "run"
  const isThrowaway = isNew && !hasFlag(contained.own, "volume", "volumes-from", "mount", "rootfs")
  return [{ words: contained.words, ...elsewhere, isThrowaway }]
}
