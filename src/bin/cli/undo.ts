import * as Effect from "effect/Effect"
import * as History from "../../History.js"
import { someOf, undoneText } from "../../internal/workspace/steps/account.js"
import { makeCommand, type PlainCommand, toggle } from "./command.js"
import { nearbyRoot, pathsFor, rootOrNearest, store } from "./engine.js"
import { asMistake, exitWith, inline, print, type Stop } from "./output.js"
import { summaryOf } from "./report/steps.js"

const nothingToTakeBack =
  "The history has no change to take back. It does not hold installed packages, ignored build output or very large files."

/** `done` starts the first line if anything has changed, as in "Undid 1a2b3c4d". */
export const reportUndo = (done: string, undone: History.Undone): Effect.Effect<void, Stop> => {
  const { id, left, failed } = undone
  const lines = [
    id === undefined ? `Nothing was changed for step ${undone.step.id}.` : `${done}: ${undoneText(undone)}.`,
    id === undefined && left.length + failed.length === 0 && nothingToTakeBack,
    left.length > 0 &&
      `Left as it is, because it has changed since: ${someOf(left)}. --force overwrites such a file, but changes nothing in git.`,
    failed.length > 0 && `Not put back: ${someOf(failed)}.`,
    id !== undefined && `To take this back, run \`pdks-effect undo ${id}\`.`
  ]
  return Effect.zipRight(
    print(lines.filter(Boolean).join("\n")),
    exitWith(failed.length > 0 ? 3 : left.length > 0 ? 1 : 0)
  )
}

export const undo: PlainCommand = makeCommand({
  description: [
    "Take back a step of the history; by default, the last one that changed a file.",
    "The status is 0, or 1 if a file was left because it has changed since."
  ].join("\n"),
  operands: ["[ID]", "[-- PATH...]"],
  options: { root: nearbyRoot, force: toggle("Also overwrite the files that have changed since the step."), store },
  run: ({ root, force, store }, operands, afterDashes) =>
    Effect.gen(function* () {
      const [id, ...named] = operands.slice(0, operands.length - afterDashes.length)
      const paths = pathsFor(root, [...named, ...afterDashes])
      const undone = yield* History.undo({ repoRoot: rootOrNearest(root), store, force, id, paths })
      yield* reportUndo(`Undid ${undone.step.id} (${inline(summaryOf(undone.step))})`, undone)
    }).pipe(asMistake)
})
