// Turns what a step has changed into its record, and saves the files on both sides of each change.
import * as Effect from "effect/Effect"
import type { Unjudged } from "../../../Verdict.js"
import { shareForStep } from "../../core/limits.js"
import { inSlices } from "../service/attempt.js"
import type { Difference } from "../snapshot/compare.js"
import { isLiveFile } from "../snapshot/zones.js"
import { newRecord, saverTo } from "../steps/record.js"
import { fileChangeAt } from "../steps/restore.js"
import type { FileChange, StepRecord } from "../store/format.js"
import { openPack } from "../store/pack.js"
import type { Review } from "./review/review.js"
import type { Step } from "./step.js"

const largestLiveFile = 2 * 1024 * 1024

/** A large database or log changes during every step, and its copies would soon crowd the history out. */
const isWorthKeeping = ({ zone, path, after }: Difference): boolean =>
  !(zone === "ignored" && isLiveFile(path) && after !== undefined && after.size > largestLiveFile)

export const recordOfStep = (
  step: Step,
  { verdict, observed, attributed }: Review
): Effect.Effect<StepRecord, Unjudged> =>
  Effect.gen(function* () {
    const record = yield* newRecord(step, "command", verdict)
    const differences = observed?.differences.filter(isWorthKeeping) ?? []
    const git = attributed?.repositories.flatMap(({ changes }) => changes) ?? []
    if (differences.length === 0) return { ...record, made: { files: [], git } }

    const files = yield* inSlices("cannot use the store", async (pace) => {
      const pack = openPack(`${step.home}/${record.pack}`)
      const save = saverTo(pack, step.plan.maxStoreBytes * shareForStep)
      const changes: Array<FileChange> = []
      try {
        // The earlier versions are saved first, since `undo` needs those if there is no room for all.
        for (const side of ["before", "after"] as const) {
          for (const [index, difference] of differences.entries()) {
            if (pace.isDue()) await pace.pause()
            const saved = save(difference[side])
            changes[index] =
              side === "before" ? fileChangeAt(difference, saved, undefined) : { ...changes[index]!, to: saved }
          }
        }
      } finally {
        pack.close()
      }
      return changes
    })
    const described = differences.map((difference, index): FileChange => {
      const inGit = attributed?.inGit.get(difference)
      const isUnstashed =
        !difference.before && attributed?.repositories.some(({ unstashed }) => unstashed.has(difference.path))
      const isBrought = isUnstashed || (inGit?.move !== undefined && inGit.edits.length === 0)
      return {
        ...files[index]!,
        ...(difference.zone === "ignored" && { isIgnored: true }),
        ...(isBrought && { isBrought })
      }
    })
    return { ...record, made: { files: described, git } }
  })
