import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Evidence from "../../Evidence.js"
import { onFiles } from "../workspace/service/attempt.js"
import { transactionEnv } from "../workspace/service/enclosing.js"
import { planStep } from "../workspace/steps/plan.js"
import { transactAcross } from "../workspace/transaction/across.js"
import { reachOf } from "../workspace/transaction/reach.js"
import { resultOf, type Transacting } from "../workspace/transaction/run.js"
import { type Invocation, type Operation, permit, type Values, warnOf } from "./capability.js"
import { describeExit, runChild, printedText } from "./child.js"

// With this prefix, no key can set PATH, LD_PRELOAD or any other variable that programs obey.
const prefix = "VALUE_"
const mention = /\bVALUE_(\w+)/g
const expansionWithoutDefault = /\$(?:VALUE_(\w+)|\{VALUE_(\w+)\})/g

/**
 * This is Linux's limit for one variable. It is applied everywhere, so that a pipeline behaves the same on every
 * machine.
 */
const maxVariableBytes = 128 * 1024

const whyNotVariable = ([name, value]: [string, string]): string | undefined => {
  if (value.includes("\0")) return `${name} holds a NUL, which a variable cannot hold`
  return Buffer.byteLength(`${name}=${value}`) < maxVariableBytes
    ? undefined
    : `${name} is larger than the limit of 128 KiB for a variable; pass it in a file`
}

/**
 * A command gets all inputs, but only the results that it names. Otherwise one long result could make every later
 * command too large, or get it Blocked.
 */
const environmentOf = (command: string, { inputs, values }: Invocation): Values => {
  const keys = [...Object.keys(inputs), ...Array.from(command.matchAll(mention), ([, key]) => key!)]
  const known = keys.filter((key) => Object.hasOwn(values, key)).sort()
  return Object.fromEntries(known.map((key) => [prefix + key, values[key]!]))
}

/** Unsets any `VALUE_` variables of this process, because the judge has not seen them. */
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
    return yield* permit(invocation, yield* Evidence.shell({ ...options, command, env }), action)
  }),
  enclose: ({ args: { command = "" }, options, transaction }, action) =>
    transaction === undefined
      ? action
      : Effect.gen(function* () {
          const step = { ...transaction, ...options, tool: "shell", command, action: "command" } as Transacting<never>
          const { plan } = yield* planStep(step)
          const reach = yield* onFiles("cannot read the project", () =>
            reachOf(plan, [{ text: command, cwd: plan.root }])
          )
          const result = yield* resultOf(yield* transactAcross(action, reach, step))
          yield* warnOf(result)
          return result.value
        })
}
