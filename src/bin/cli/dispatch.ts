// Finds the command that the words name, and runs it.
import * as Effect from "effect/Effect"
import { attempt, Fault } from "../../internal/core/fault.js"
import { choice, type Command, type PlainCommand, readOptions, sortWords } from "./command.js"
import { completions, helpFor, overview } from "./help.js"
import { mistake, print, type Stop } from "./output.js"

/** Set by the bundler. */
declare const PACKAGE_VERSION: string

const onPlatform = async (command: Command): Promise<PlainCommand> =>
  (await import("./platform.js")).withPlatform(command)

// Each loads on demand, so that no command pays for the start of another.
const loaders: Readonly<Record<string, () => Promise<PlainCommand>>> = {
  init: async () => (await import("./init.js")).init,
  rule: async () => (await import("./rule.js")).rule,
  test: async () => (await import("./test.js")).test,
  install: async () => (await import("./install.js")).install,
  hook: async () => onPlatform((await import("./hook.js")).hook),
  exec: async () => onPlatform((await import("./exec.js")).exec),
  history: async () => (await import("./history.js")).history,
  undo: async () => (await import("./undo.js")).undo,
  recover: async () => (await import("./recover.js")).recover,
  diff: async () => (await import("./diff.js")).diff,
  check: async () => (await import("./check.js")).check,
  search: async () => (await import("./search.js")).search,
  show: async () => (await import("./show.js")).show,
  doctor: async () => (await import("./doctor.js")).doctor,
  replay: async () => onPlatform((await import("./replay.js")).replay),
  run: async () => onPlatform((await import("./run.js")).run),
  capabilities: async () => onPlatform((await import("./capabilities.js")).capabilities)
}

const loadAll = Effect.promise(() =>
  Promise.all(Object.entries(loaders).map(async ([name, load]) => [name, await load()] as const))
)

const shells = choice(["bash", "sh", "zsh", "fish"], "Print a script that completes commands in that shell.")

const runWithoutCommand = Effect.fnUntraced(function* (args: ReadonlyArray<string>) {
  const { flags, operands } = sortWords(args, { completions: shells })
  if (operands.length > 0) return yield* mistake(`there is no command ${operands[0]}; pdks-effect --help lists them`)
  if (flags.has("help")) return yield* print(overview(yield* loadAll))
  if (flags.has("version")) return yield* print(PACKAGE_VERSION)
  const shell = attempt(() => shells.read(flags.get("completions") ?? [], "--completions"))
  if (shell instanceof Fault) return yield* mistake(shell.message)
  if (shell !== undefined) return yield* print(completions(shell, yield* loadAll))
  return yield* mistake("name a command; pdks-effect --help lists them")
})

export const dispatch = (args: ReadonlyArray<string>): Effect.Effect<void, Stop> =>
  Effect.gen(function* () {
    // Options may come first, and only a command knows which of them take a value, as in `--root test diff`.
    for (const name of args.filter((word) => Object.hasOwn(loaders, word))) {
      const command = yield* Effect.promise(loaders[name]!)
      const { flags, operands: all } = sortWords(args, command.options)
      const [first, ...operands] = all
      if (first !== name) continue
      if (flags.has("help")) return yield* print(helpFor([name, command]))
      if (flags.has("version")) return yield* print(PACKAGE_VERSION)
      const options = attempt(() => readOptions(name, command, { flags, operands }))
      const afterDashes = args.includes("--") ? args.slice(args.indexOf("--") + 1) : []
      return yield* options instanceof Fault ? mistake(options.message) : command.run(options, operands, afterDashes)
    }
    return yield* runWithoutCommand(args)
  })
