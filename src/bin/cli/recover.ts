import * as Effect from "effect/Effect"
import { existsSync } from "node:fs"
import { findRecords } from "../../internal/workspace/history/read.js"
import { undoStep } from "../../internal/workspace/history/undo.js"
import { onStore } from "../../internal/workspace/service/attempt.js"
import { labelsOf, someOf } from "../../internal/workspace/steps/account.js"
import { planStep } from "../../internal/workspace/steps/plan.js"
import { holderOf } from "../../internal/workspace/store/lock.js"
import {
  describePending,
  keepPending,
  type Recovering,
  undoPending
} from "../../internal/workspace/transaction/recover.js"
import { makeCommand, type PlainCommand, text, toggle } from "./command.js"
import { chooseEngine, engineOptions, nearbyRoot, pathsFor, rootOrNearest, store } from "./engine.js"
import { asMistake, exitWith, mistake, print } from "./output.js"
import { localTime } from "./report/steps.js"
import { reportUndo } from "./undo.js"

const nothingPending = "Nothing is pending."

const undosListed = 50

const listing = Effect.fnUntraced(function* (home: string, recovering: Recovering) {
  const pending = existsSync(home) ? yield* describePending(home, recovering) : []
  const holder = yield* onStore(() => holderOf(home, "turn"))
  const idle = holder === undefined ? nothingPending : `A transaction is running, in process ${holder}.`
  const undone = yield* findRecords(home, ({ undone }) => labelsOf(undone).length > 0, undosListed)
  return [
    ...(pending.length > 0 ? pending : [idle]),
    undone.length === 0
      ? "The guard has undone nothing."
      : "The guard undid changes in these steps. Bring them back with --restore ID.",
    ...undone.map(({ id, time, tool, undone }) => `  ${id}  ${localTime(time)}  ${tool}: ${someOf(labelsOf(undone))}`)
  ].join("\n")
})

export const recover: PlainCommand = makeCommand({
  description: "List, undo or keep the changes of a step that was killed, or bring back what the guard undid.",
  operands: ["[PATH...]"],
  options: {
    root: nearbyRoot,
    undo: toggle("Undo those changes of the killed step that break a rule."),
    all: toggle("With --undo: undo all that has changed since the step began, commits included."),
    keep: toggle("Accept the killed step's changes, whatever the rules say."),
    restore: text(
      "ID",
      "Bring back what the guard undid in this step, without judging it. Give paths to bring back only those."
    ),
    store,
    ...engineOptions
  },
  run: (given, paths) => {
    const { root, undo, all, keep, restore: id, store } = given
    const repoRoot = rootOrNearest(root)
    const engine = chooseEngine(given)
    const recovering = { executable: engine.executable, all }
    return Effect.gen(function* () {
      if ([undo, keep, id].filter(Boolean).length > 1)
        return yield* mistake("give only one of --undo, --keep and --restore")
      if (all && !undo) return yield* mistake("--all needs --undo")
      if (id === undefined && paths.length > 0)
        return yield* mistake(`only --restore takes a path such as '${paths[0]}'`)
      if (id !== undefined)
        return yield* reportUndo(
          `Brought back ${id}`,
          yield* undoStep({ repoRoot, store, id, paths: pathsFor(root, paths), force: true }, "undone")
        )
      const { home } = yield* planStep({ repoRoot, store, tool: "recover" })
      if (!undo && !keep) return yield* print(yield* listing(home, recovering))
      if (!existsSync(home)) return yield* print(nothingPending)
      if (keep) return yield* print((yield* keepPending(home, recovering)) ? "The changes are kept." : nothingPending)
      const recovered = yield* undoPending(home, recovering)
      yield* print(recovered.map(({ account }) => account).join("\n") || nothingPending)
      yield* exitWith(recovered.every(({ isSettled }) => isSettled) ? 0 : 3)
    }).pipe(Effect.provide(engine.layer), asMistake)
  }
})
