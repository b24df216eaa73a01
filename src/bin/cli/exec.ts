import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { resolve } from "node:path"
import { Covenant } from "../../Covenant.js"
import * as Evidence from "../../Evidence.js"
import { everySettingsFile } from "../../internal/hosts/hooks/hosts.js"
import { keepingHooks } from "../../internal/hosts/hooks/keepHooks.js"
import type { Advice, Refused } from "../../internal/hosts/shared/call.js"
import { guardedCall } from "../../internal/hosts/shared/guardedCall.js"
import { parseSettings } from "../../internal/hosts/shared/settings.js"
import { Upheld } from "../../Verdict.js"
import { choice, type Command, makeCommand, number, text, texts, toggle } from "./command.js"
import { chooseEngine, type ChosenEngine, seconds, store } from "./engine.js"
import { checkOptions, covenantOptions } from "./judging.js"
import { exitWith, printAside } from "./output.js"
import { warnOfGlobs } from "./protectedEntries.js"
import { describeVerdict } from "./report/text.js"
import { runShell } from "./shell.js"

const byteCount = { pattern: /^[1-9]\d*$/, words: "a number of bytes" }

const reportAdvice = ({ advisories, findings, notes }: Advice, engine: ChosenEngine): Effect.Effect<void> => {
  const advice =
    findings.length > 0 || advisories !== "" ? [describeVerdict(new Upheld({ advisories, findings }), engine)] : []
  return advice.length + notes.length === 0 ? Effect.void : printAside([...advice, ...notes].join("\n\n"))
}

const reportRefusal = (refused: Refused, engine: ChosenEngine) => {
  const ending = refused._tag === "RefusedAfter" ? [refused.account] : (refused.notes ?? [])
  const described = [describeVerdict(refused.refusal, engine), ...ending].join("\n\n")
  return Effect.zipRight(printAside(described), exitWith(refused.refusal._tag === "Blocked" ? 2 : 3))
}

/** A first checkpoint reads every file, so on a terminal it shows a count, which `clear` takes away again. */
const makeProgress = () => {
  let [nextAt, isShown] = [performance.now() + 1000, false]
  const show = (files: number): void => {
    if (!process.stderr.isTTY || performance.now() < nextAt) return
    nextAt = performance.now() + 100
    isShown = true
    process.stderr.write(`\r\x1b[Kpdks-effect: saving a checkpoint, ${files.toLocaleString("en")} files so far`)
  }
  const clear = Effect.sync(() => {
    if (isShown) process.stderr.write("\r\x1b[K")
    isShown = false
  })
  return { show, clear }
}

export const exec: Command = makeCommand({
  description: [
    "Run COMMAND with /bin/sh in the root, and undo the changes that break a rule.",
    "The status is 0, or 1 if the command failed, 2 if Blocked and 3 if Unjudged."
  ].join("\n"),
  operands: ["<COMMAND>"],
  options: {
    ...checkOptions,
    timeout: seconds("The deadline of each check, of each call to git, and of the wait for another command."),
    undo: choice(["refused", "all"], "What a refusal undoes. all is for a tree that nobody else touches."),
    background: choice(["keep", "end"], "What happens to the processes that an Upheld command leaves running."),
    base: text("BRANCH", "Where a file stops being the agent's own; the remote's default branch by default."),
    changeSet: toggle("Judge the changes as one diff, as for a whole run of an agent."),
    include: texts("DIR", "An ignored folder to judge as well."),
    reportOnly: toggle("Report a refusal, and undo nothing."),
    store,
    maxFileBytes: number("BYTES", "A larger file is saved only if a rule guards it; 25 MiB by default.", byteCount),
    maxStoreBytes: number("BYTES", "The most that a checkpoint or the history holds; 2 GiB by default.", byteCount)
  },
  run: (given, [command = ""]) => {
    const { root: repoRoot, undo, background, base, changeSet, reportOnly, store, maxFileBytes, maxStoreBytes } = given
    const engine = chooseEngine(given)
    // Git often ignores an agent's settings, and a change to its hooks must be judged all the same.
    const include = [...(given.include ?? []), ...everySettingsFile]
    const transaction = { undo, background, base, changeSet, include, reportOnly, store, maxFileBytes, maxStoreBytes }
    const settings = parseSettings({ ...covenantOptions(given, engine), timeout: engine.timeout, transaction }, [])
    const progress = makeProgress()
    return Effect.gen(function* () {
      yield* warnOfGlobs(repoRoot)
      const call = {
        covenant: keepingHooks(yield* Covenant, resolve(repoRoot)),
        tool: "exec",
        args: { command },
        describe: Evidence.shell({ repoRoot, configLayer: given.configLayer, command }),
        run: Effect.zipRight(progress.clear, runShell(command, repoRoot)),
        isBareCommand: true,
        onProgress: progress.show,
        waiting:
          given.timeout === undefined
            ? undefined
            : ({ patience: Duration.millis(engine.timeout), orElse: "refuse" } as const)
      }
      const outcome = yield* Effect.catchAll(guardedCall(call, settings), (refusal) =>
        Effect.succeed({ _tag: "Refused", refusal } as const)
      )
      yield* progress.clear
      if (outcome._tag !== "Ran") return yield* reportRefusal(outcome, engine)
      yield* reportAdvice(outcome.advice, engine)
      yield* exitWith(outcome.value ? 0 : 1)
    }).pipe(Effect.provide(engine.layer))
  }
})
