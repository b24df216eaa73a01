import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Evidence from "../../Evidence.js"
import * as Transaction from "../../Transaction.js"
import { transactionEnv } from "../workspace/transaction/enclosing.js"
import { type Invocation, type Operation, permit, type Values, warnOf } from "./capability.js"
import { describeExit, runChild, printedText } from "./child.js"

// Under a prefix, no key can be PATH, LD_PRELOAD or any other name that a program obeys.
const prefix = "VALUE_"
const mention = /\bVALUE_(\w+)/g
const expansionWithoutDefault = /\$(?:VALUE_(\w+)|\{VALUE_(\w+)\})/g

/** Linux's limit for one variable. It holds everywhere, so that a pipeline runs alike on every machine. */
const maxVariableBytes = 128 * 1024

const whyNotVariable = ([name, value]: [string, string]): string | undefined => {
  if (value.includes("\0")) return `${name} holds a NUL, which no variable can`
  return Buffer.byteLength(`${name}=${value}`) < maxVariableBytes
    ? undefined
    : `${name} is larger than the limit of 128 KiB for a variable; pass it in a file`
}

/** A result is passed only where it is named: one long listing must not block, or overflow, every later command. */
const environmentOf = (command: string, { inputs, values }: Invocation): Values => {
  const keys = [...Object.keys(inputs), ...Array.from(command.matchAll(mention), ([, key]) => key!)]
  const known = keys.filter((key) => Object.hasOwn(values, key)).sort()
  return Object.fromEntries(known.map((key) => [prefix + key, values[key]!]))
}

/** The host's own variables of this kind, unset: the judge has not seen them. */
const inherited = (): Record<string, undefined> =>
  Object.fromEntries(Object.keys(process.env).flatMap((name) => (name.startsWith(prefix) ? [[name, undefined]] : [])))

export const shellRun: Operation = {
  name: "shell.run",
  description: "Runs a command with /bin/sh in the root. Values are the variables VALUE_<key>.",
  args: ["command"],
  optionalArgs: ["timeout"],
  results: ["stdout"],
  reads: ({ command = "" }) =>
    Array.from(command.matchAll(expansionWithoutDefault), ([, bare, braced]) => (bare ?? braced)!),
  whyNot: ({ command, timeout }) => {
    if (command === undefined) return 'shell.run takes its command as a literal; write "$VALUE_key" in it for a value'
    return timeout === undefined || Number(timeout) > 0
      ? undefined
      : `the timeout of shell.run must be a number of seconds above 0, not ${timeout}`
  },
  prepare: Effect.fnUntraced(function* (invocation) {
    const { args, options } = invocation
    const command = args.command!
    const timeout = Duration.seconds(Number(args.timeout ?? Infinity))
    const env = environmentOf(command, invocation)
    const problem = Object.entries(env).map(whyNotVariable).find(Boolean)
    if (problem !== undefined) return yield* Effect.fail(problem)
    const action = Effect.gen(function* () {
      const request = {
        command: "/bin/sh",
        args: ["-c", "--", command],
        cwd: options.repoRoot,
        stdin: new Uint8Array(),
        env: { ...inherited(), ...env, ...(yield* transactionEnv) }
      }
      const output = yield* runChild("sh", request, timeout)
      if (output.status !== 0) return yield* Effect.fail(describeExit("the command", output))
      return { stdout: printedText(output.stdout) }
    })
    return yield* permit(invocation, yield* Evidence.shell({ repoRoot: options.repoRoot, command, env }), action)
  }),
  enclose: ({ options, transaction }, action) =>
    transaction === undefined
      ? action
      : Transaction.run(action, { ...transaction, ...options, tool: "shell" }).pipe(
          Effect.tap(warnOf),
          Effect.map(({ value }) => value)
        )
}
