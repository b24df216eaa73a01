// Takes a recorded step back, or brings back what the guard undid of one.
import * as Effect from "effect/Effect"
import { posix } from "node:path"
import type { Unjudged } from "../../../Verdict.js"
import { invalidInput } from "../../verbs/failures.js"
import { bytePath, isAtOrBelow } from "../snapshot/paths.js"
import { partsOfUndo, shownFiles } from "../steps/account.js"
import { type Planned, planStep, shortId } from "../steps/plan.js"
import { keptOf } from "../steps/record.js"
import { secretsOf } from "../steps/secrets.js"
import { isInUse, takeBack } from "../steps/takeBack.js"
import type { StepRecord } from "../store/format.js"
import { realPlace } from "../service/files.js"
import { withStoreLock } from "../store/lock.js"
import type { Undone, UndoOptions } from "./models.js"
import { findRecords, recordWithId, stepOf } from "./read.js"

const pathsInRoot = ({ plan: { root } }: Planned, paths: ReadonlyArray<string>): Array<string> =>
  paths.map((path) => {
    const absolute = posix.resolve(root, path)
    return bytePath(posix.relative(root, posix.join(realPlace(posix.dirname(absolute)), posix.basename(absolute))))
  })

const lastToChange = (home: string, paths: ReadonlyArray<string>): Effect.Effect<StepRecord, Unjudged> => {
  const hasChanged = (record: StepRecord): boolean =>
    shownFiles(keptOf(record).files).some((change) =>
      paths.length === 0 ? !isInUse(change) : paths.some((path) => isAtOrBelow(change.path, path))
    )
  return Effect.flatMap(findRecords(home, hasChanged, 1), ([record]) =>
    record
      ? Effect.succeed(record)
      : Effect.fail(invalidInput(`no step in the history has changed ${paths.length === 0 ? "a file" : "that"}`))
  )
}

/** `part` chooses between what the step left in place, and the guard's own undo of it. */
export const undoStep = (options: UndoOptions, part: "kept" | "undone"): Effect.Effect<Undone, Unjudged> =>
  Effect.gen(function* () {
    const { repoRoot, store, id, force } = options
    const found = yield* planStep({ repoRoot, store, tool: "undo" })
    const paths = pathsInRoot(found, options.paths ?? [])
    const from = yield* id === undefined ? lastToChange(found.home, paths) : recordWithId(found.home, id)
    const changes = part === "kept" ? keptOf(from) : from.undone
    const missing = paths.findIndex(
      (path) => !changes.files.some((change) => isAtOrBelow(posix.join(change.area?.shownAs ?? "", change.path), path))
    )
    if (missing >= 0)
      return yield* Effect.fail(invalidInput(`step ${from.id} has nothing to take back in ${options.paths![missing]}`))

    const planned = {
      ...found,
      plan: { ...found.plan, command: `${part === "kept" ? "undo" : "recover --restore"} ${from.id}` }
    }
    const request = { from, changes, paths, whenChanged: force ? "overwrite" : "leave" } as const
    const taken = yield* withStoreLock(found.home, Effect.uninterruptible(takeBack(planned, request)))
    const hasChanged = taken.files.length + taken.git.length > 0
    const failed = [...taken.remarks, ...taken.failures]
    return {
      step: stepOf(from, (yield* secretsOf(found.plan.root)).forRecords()),
      id: hasChanged ? shortId(planned.plan) : undefined,
      ...partsOfUndo(taken),
      left: taken.left,
      failed
    }
  })
