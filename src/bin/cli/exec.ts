import * as Effect from "effect/Effect"
import { type ChildProcess, spawn } from "node:child_process"
import { once } from "node:events"
import { setTimeout as sleep } from "node:timers/promises"
import { checkCovenant } from "../../Covenant.js"
import * as Evidence from "../../Evidence.js"
import { isUnjudgedWrite } from "../../internal/engine/judge/unjudgedWrite.js"
import { endFamily } from "../../internal/verbs/descendants.js"
import { transactionEnv } from "../../internal/workspace/transaction/enclosing.js"
import { accountOf } from "../../internal/workspace/transaction/judge.js"
import * as Transaction from "../../Transaction.js"
import { type Blocked, Unjudged, Upheld } from "../../Verdict.js"
import { type Command, makeCommand, number, type Option, text, texts, toggle } from "./command.js"
import { chooseEngine, type Engine } from "./engine.js"
import { checkOptions, covenantOptions } from "./judging.js"
import { exitWith, printAside } from "./output.js"
import { warnOfGlobs } from "./protectedEntries.js"
import { describeVerdict, headline } from "./report/text.js"

export const store: Option<string | undefined> = text("DIR", "Where checkpoints are stored, outside the root.")

const byteCount = { pattern: /^[1-9]\d*$/, words: "a number of bytes" }

/** How long an interrupted command has to clean up, as git does with its lock files. */
const graceMs = 1000

const isRunning = (child: ChildProcess): boolean =>
  child.pid !== undefined && child.exitCode === null && child.signalCode === null

const stop = async (child: ChildProcess, mark: string): Promise<void> => {
  if (!isRunning(child)) return
  child.kill("SIGTERM")
  await Promise.race([once(child, "exit"), sleep(graceMs)])
  await endFamily(mark, isRunning(child) ? child.pid : undefined)
}

/** Runs the command on the caller's terminal, and tells whether it succeeded. */
const runOnTerminal = (command: string, cwd: string): Effect.Effect<boolean, Unjudged> =>
  Effect.flatMap(transactionEnv, (env) =>
    Effect.acquireUseRelease(
      Effect.try({
        try: () => {
          const child = spawn("/bin/sh", ["-c", "--", command], {
            cwd,
            env: { ...process.env, ...env },
            stdio: "inherit"
          })
          return { child, exited: once(child, "exit") }
        },
        catch: cannotStart
      }),
      ({ exited }) => Effect.tryPromise({ try: async () => (await exited)[0] === 0, catch: cannotStart }),
      ({ child }) => Effect.promise(() => stop(child, env.POLYDEUKES_TRANSACTION!.split(" ").at(-1)!))
    )
  )

const cannotStart = (error: unknown): Unjudged =>
  new Unjudged({ kind: "Spawn", reason: `cannot start /bin/sh: ${(error as Error).message}` })

const reportAdvice = (verdict: Upheld, engine: Engine): Effect.Effect<void> => {
  // Advice to run the command in a transaction has been taken.
  const findings = verdict.findings.filter((finding) => !isUnjudgedWrite(finding))
  const isSilent = findings.length === 0 && (verdict.findings.length > 0 || verdict.advisories === "")
  return isSilent ? Effect.void : printAside(describeVerdict(new Upheld({ ...verdict, findings }), engine))
}

const describeRefusal = (refusal: Blocked | Unjudged, engine: Engine): string => {
  const described = describeVerdict(refusal, engine)
  const account = refusal._tag === "Blocked" ? accountOf(refusal) : undefined
  // Findings are shown in place of the reason, which ends with the account.
  const hasReason = described === headline(refusal._tag, engine, refusal.reason)
  return account === undefined || hasReason ? described : `${described}\n\n${account}`
}

const reportRefusal = (refusal: Blocked | Unjudged, engine: Engine) =>
  Effect.flatMap(printAside(describeRefusal(refusal, engine)), () => exitWith(refusal._tag === "Blocked" ? 2 : 3))

export const exec: Command = makeCommand({
  description: [
    "Run COMMAND with /bin/sh in the root, and undo what it changed unless that is Upheld.",
    "The status is 0, or 1 if the command failed, 2 if Blocked and 3 if Unjudged."
  ].join("\n"),
  operands: ["<COMMAND>"],
  options: {
    ...checkOptions,
    changeSet: toggle("Judge the changes as one diff, as for a whole run of an agent."),
    include: texts("DIR", "An ignored folder to cover as well."),
    reportOnly: toggle("Report a refusal, and undo nothing."),
    store,
    maxFileBytes: number("BYTES", "A larger file is not saved; 25 MiB by default.", byteCount),
    maxStoreBytes: number("BYTES", "The most that a checkpoint holds; 2 GiB by default.", byteCount)
  },
  run: (given, [command]) => {
    const engine = chooseEngine(given)
    const options = covenantOptions(given, engine)
    const { changeSet, include, reportOnly, store, maxFileBytes, maxStoreBytes } = given
    const settings = { changeSet, include, reportOnly, store, maxFileBytes, maxStoreBytes, tool: "exec" }
    return Effect.gen(function* () {
      yield* warnOfGlobs(given.root)
      const input = yield* Evidence.shell({ repoRoot: given.root, command: command! })
      yield* reportAdvice(yield* checkCovenant({ ...options, input }), engine)
      const action = runOnTerminal(command!, given.root)
      const { value, advisories, findings } = yield* Transaction.run(action, { ...options, ...settings })
      yield* reportAdvice(new Upheld({ advisories, findings }), engine)
      return value
    }).pipe(
      Effect.provide(engine.layer),
      Effect.matchEffect({
        onFailure: (refusal) => reportRefusal(refusal, engine),
        onSuccess: (hasSucceeded) => exitWith(hasSucceeded ? 0 : 1)
      })
    )
  }
})
