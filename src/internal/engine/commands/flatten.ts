// Follows a command line as a shell would, and lists the programs that it may run. Every branch counts as taken.
import { homedir, tmpdir } from "node:os"
import { type Assignment, type Command, forEachChild, type Redirection, type SyntaxNode, type Word } from "unbash"
import { refuseAsTooLarge } from "../runtime/tooLarge.js"
import { flagsBefore, readArguments, textsOf, flagValues } from "./arguments.js"
import { ensureParsed, parseCommand } from "./parse.js"
import { printedBy } from "./printed.js"
import { pathFrom, type Program, programName, unknown } from "./program.js"
import { fieldsOf, quotedText, type ExpansionContext, skim, split, expandedText } from "./words.js"
import { innerCommands } from "./wrappers.js"

/** The state of a shell. A subshell gets a copy, so its changes do not reach the parent. */
interface Shell {
  cwd: string
  /** The folders that `cd -` and `popd` go back to. */
  earlier: ReadonlyArray<string>
  parameters: ReadonlyArray<string>
  readonly variables: Map<string, string>
  readonly isElsewhere: boolean
  readonly isThrowaway: boolean
}

// Loops and variables can make a short command expand enormously, so the work is limited as well as the length.
const mostWork = 20_000_000
const workPerNode = 100
const deepestNesting = 400

const writesFile = ({ operator }: Redirection, target: string): boolean =>
  operator.includes(">") && !(operator === ">&" && /^(?:\d+-?|-)$/.test(target))

const divertsOutput = (redirection: Redirection): boolean =>
  redirection.type === "Redirect" &&
  (redirection.descriptor === undefined ||
    (redirection.descriptor.type === "FileDescriptor" && redirection.descriptor.value === 1)) &&
  writesFile(redirection, redirection.target?.value ?? "") &&
  !/^\/dev\/(?:std|tty|fd\/)/.test(redirection.target?.value ?? "")

const unlessDiverted = (redirections: ReadonlyArray<Redirection>, printed: string): string =>
  redirections.some(divertsOutput) ? "" : printed

/** Returns the script of a word such as `<(ls)`, which names a file that holds what the script prints. */
const scriptReadFrom = (word: Word | undefined): SyntaxNode | undefined => {
  const [part, ...others] = word?.parts ?? []
  return part?.type === "ProcessSubstitution" && part.operator === "<" && others.length === 0 ? part.script : undefined
}

const programOf = (first: string, args: ReadonlyArray<string>, shell: Shell, stdin: string): Program => {
  const { cwd, isElsewhere, isThrowaway } = shell
  const name = programName(first)
  const read = readArguments(name, args)
  const folder = name === "git" ? flagValues(flagsBefore(read, 0), "C", "work-tree").reduce(pathFrom, cwd) : cwd
  return { name, args, ...read, cwd: folder, stdin, isElsewhere, isThrowaway }
}

/**
 * Lists the programs that a command may run, and gives what the whole command prints if each program prints what
 * `predict` says. `cwd` and `root` must be absolute. Throws a `NoAnswer` if the command does not parse or passes a limit.
 */
export const followLine = (
  command: string,
  cwd: string,
  root: string,
  predict: typeof printedBy
): { readonly programs: Array<Program>; readonly printed: string } => {
  const programs: Array<Program> = []
  const functions = new Map<string, SyntaxNode>()
  /** Traps run last, with the variables that their shell has at that point. */
  const traps: Array<readonly [string, Shell]> = []
  const temp = tmpdir()
  let [work, depth] = [0, 0]

  const charge = (amount: number): void => {
    if ((work += amount) > mostWork) refuseAsTooLarge("following a command takes", mostWork, "steps")
  }

  const forked = (shell: Shell, changes?: Partial<Shell>): Shell => {
    charge(10 * shell.variables.size)
    return { ...shell, variables: new Map(shell.variables), ...changes }
  }

  const scopeOf = (shell: Shell, stdin: string): ExpansionContext => ({
    variable: (name) => {
      if (name === "@" || name === "*") return shell.parameters.slice(1).join(split)
      return name === "PWD"
        ? shell.cwd
        : /^\d+$/.test(name)
          ? shell.parameters[Number(name)]
          : shell.variables.get(name)
    },
    run: (script) => follow(script, forked(shell), stdin),
    charge
  })

  const assign = ({ name, value, append }: Assignment, shell: Shell, scope: ExpansionContext): void => {
    const isList = value.type === "ArrayValue"
    const text = isList
      ? value.elements.flatMap((word) => fieldsOf(word, scope)).join(split)
      : expandedText(value, scope)
    const start = append ? (shell.variables.get(name) ?? unknown) + (isList ? split : "") : ""
    shell.variables.set(name, start + text)
  }

  /** Lists each file that the redirections write, and returns the text that the command gets as its input. */
  const redirect = (redirections: ReadonlyArray<Redirection>, shell: Shell, stdin: string): string => {
    const scope = scopeOf(shell, stdin)
    let input = stdin
    for (const redirection of redirections) {
      if (redirection.type === "HereDoc") {
        input = redirection.body.parts ? quotedText(redirection.body.parts, scope) : redirection.body.text
        continue
      }
      const script = scriptReadFrom(redirection.target)
      if (script !== undefined) {
        input = scope.run(script)
        continue
      }
      const target = redirection.target ? expandedText(redirection.target, scope) : unknown
      const flags = redirection.operator.includes(">>") ? ["--append"] : []
      if (writesFile(redirection, target)) start([">", ...flags, "--", target], shell, unknown)
      else if (redirection.operator === "<<<") input = `${target}\n`
      else if (redirection.operator.startsWith("<"))
        input = predict(programOf("cat", ["--", target], shell, unknown), { root, temp })
    }
    return input
  }

  const changeFolder = (program: Program, shell: Shell): void => {
    const [target = shell.variables.get("HOME")!] = textsOf(program)
    const goesBack = program.name === "popd" || target === "-"
    const { cwd: left, earlier } = shell
    shell.variables.set("OLDPWD", left)
    shell.cwd = goesBack ? (earlier.at(-1) ?? unknown) : pathFrom(left, target)
    shell.earlier = program.name === "popd" ? earlier.slice(0, -1) : [...earlier.slice(-20), left]
  }

  /**
   * Applies a built-in command such as `cd` to the shell, and returns what it prints. Returns `undefined` if the
   * program is not a built-in.
   */
  const runBuiltIn = (program: Program, shell: Shell): string | undefined => {
    const { name, args, stdin } = program
    if (name === "eval") return follow(parseCommand(args.join(" ")), shell, stdin)
    if (/^(?:source|\.)$/.test(name) && args[0] === "/dev/stdin") return follow(parseCommand(stdin), shell, unknown)
    if (name === "cd" || name === "pushd" || name === "popd") changeFolder(program, shell)
    else if (name === "read")
      for (const each of textsOf(program)) shell.variables.set(each, stdin.trim().replaceAll("\n", split))
    else if (name === "unset") for (const each of textsOf(program)) shell.variables.set(each, "")
    else if (name === "trap") traps.push([textsOf(program)[0] ?? "", shell])
    else if (name === "shift") shell.parameters = shell.parameters.slice(1)
    else return undefined
    return ""
  }

  /** Lists a program and any programs that it runs, and returns what it prints. */
  const start = (words: ReadonlyArray<string>, shell: Shell, stdin: string): string => {
    charge(words.reduce((sum, word) => sum + word.length + 10, workPerNode + shell.cwd.length))
    const [first, ...args] = words
    if (first === undefined) return ""
    // The words may start with an assignment, as they do after `env` or `sudo`.
    const [, variable, value] = /^(\w+)=(.*)$/s.exec(first) ?? []
    if (variable !== undefined) shell.variables.set(variable, value!)
    if (variable !== undefined || first === "-") return nested(() => start(args, shell, stdin))

    const program = programOf(first, args, shell, stdin)
    const { name, cwd: folder, isElsewhere, isThrowaway } = program
    programs.push(program)

    const printed = innerCommands(program).map(({ stdin: input = stdin, ...inner }) => {
      const place = {
        cwd: inner.cwd ?? folder,
        isElsewhere: inner.isElsewhere ?? isElsewhere,
        isThrowaway: inner.isThrowaway ?? isThrowaway
      }
      if ("words" in inner)
        return nested(() =>
          start(inner.words, name === "command" || name === "builtin" ? shell : forked(shell, place), input)
        )
      charge(inner.script.length)
      return follow(parseCommand(inner.script), forked(shell, { ...place, parameters: inner.parameters ?? [] }), input)
    })
    return printed.length > 0 ? printed.join("") : (runBuiltIn(program, shell) ?? predict(program, { root, temp }))
  }

  const followCommand = ({ name, prefix, args, redirects }: Command, shell: Shell, stdin: string): string => {
    const scope = scopeOf(shell, stdin)
    // An argument such as `<(ls)` counts as the program's input, unless a pipe already gives it one.
    let piped = stdin
    const expand = (word: Word): Array<string> => {
      const script = piped === unknown ? scriptReadFrom(word) : undefined
      if (script === undefined) return fieldsOf(word, scope)
      piped = scope.run(script)
      return ["/dev/stdin"]
    }
    const words = [...(name ? [name] : []), ...args].flatMap((arg) => (arg.type === "Word" ? expand(arg) : []))
    const assignments = prefix.filter((each) => each.type === "Assignment")
    // In `IFS= read name`, the variable that `read` sets must outlast the command.
    const own = name !== undefined && assignments.length > 0 && words[0] !== "read" ? forked(shell) : shell
    for (const each of [...assignments, ...args]) if (each.type === "Assignment") assign(each, own, scope)
    const input = redirect(redirects, shell, piped)

    const body = functions.get(words[0] ?? "")
    if (body === undefined) return start(words, own, input)
    // The function is removed while its body is followed. That ends recursion, and lets a function named `git` call the
    // real `git`.
    const { parameters } = own
    functions.delete(words[0]!)
    const printed = follow(body, Object.assign(own, { parameters: words }), input)
    functions.set(words[0]!, body)
    own.parameters = parameters
    return printed
  }

  const followNode = (node: SyntaxNode, shell: Shell, stdin: string): string => {
    if (node.type === "Script") ensureParsed(node)
    switch (node.type) {
      case "Command":
        return unlessDiverted(node.redirects, followCommand(node, shell, stdin))
      case "Pipeline":
        return node.commands.reduce(
          (input, each) => follow(each, node.commands.length > 1 ? forked(shell) : shell, input),
          stdin
        )
      case "Subshell":
        return follow(node.body, forked(shell), stdin)
      case "Redirected":
        return unlessDiverted(node.redirects, follow(node.command, shell, redirect(node.redirects, shell, stdin)))
      case "Function":
        functions.set(node.name.value, node.body)
        return ""
      case "For": {
        const values =
          node.wordlist?.flatMap((word) => fieldsOf(word, scopeOf(shell, stdin))) ?? shell.parameters.slice(1)
        const round = (value: string): string => {
          shell.variables.set(node.name.value, value)
          return follow(node.body, shell, stdin)
        }
        return (values.length > 0 ? values : [unknown]).map(round).join("")
      }
      case "Word":
        return skim(node, scopeOf(shell, stdin))
      default: {
        let printed = ""
        forEachChild(node, (child) => void (printed += follow(child, shell, stdin)))
        return printed
      }
    }
  }

  const nested = (work: () => string): string => {
    if (++depth > deepestNesting) refuseAsTooLarge("a command is nested", deepestNesting, "levels deep")
    const printed = work()
    depth--
    charge(workPerNode + (printed.length >> 4))
    return printed
  }

  const follow = (node: SyntaxNode, shell: Shell, stdin: string): string => nested(() => followNode(node, shell, stdin))

  const variables = new Map(Object.entries({ HOME: homedir(), TMPDIR: temp }))
  const outermost = { cwd, earlier: [], parameters: [], variables, isElsewhere: false, isThrowaway: false }
  const printed = follow(parseCommand(command), outermost, unknown)
  for (const [script, shell] of traps) follow(parseCommand(script), shell, unknown)
  return { programs, printed }
}

export const programsIn = (command: string, cwd: string, root: string = cwd): Array<Program> =>
  followLine(command, cwd, root, printedBy).programs
