// Changes files and git on the guard's own behalf. Whatever that displaces is in the history before it is touched.
import * as Effect from "effect/Effect"
import type { Unjudged } from "../../../Verdict.js"
import { writeGitChanges } from "../git/state/write.js"
import { inSlices, onStore } from "../service/attempt.js"
import { type Content, type Located, savedContent } from "../snapshot/compare.js"
import { bytePath } from "../snapshot/paths.js"
import { rewrite, spelledOtherwise, type Surveyed, type Target, versionAt } from "../snapshot/rewrite.js"
import { isSameVersion, isUnread } from "../snapshot/tree.js"
import type { Area, Changes, FileChange, GitChange, StepRecord, Version } from "../store/format.js"
import { openPack, withPack } from "../store/pack.js"
import { largestFileBytes, type Planned, shortId } from "./plan.js"
import { saverTo } from "./record.js"

export const rootArea = (root: string): Area => ({ role: "root", folder: bytePath(root), shownAs: "" })

export const locatedIn = (root: string, { area = rootArea(root), path }: FileChange): Located => ({ area, path })

export const fileChangeAt = (
  { area, path }: Located,
  from: Version | undefined,
  to: Version | undefined
): FileChange => {
  return { ...(area.role !== "root" && { area }), path, from, to }
}

/** A version in a step's record, with the way to its bytes. */
export const recordedContent = (
  home: string,
  { pack }: StepRecord,
  version: Version | undefined
): Content | undefined =>
  version && savedContent(version, (slot) => withPack(`${home}/${pack}`, "r", ({ read }) => read(slot)))

export interface Restoring {
  /** A folder comes before what it holds. A file that `mustGo` is saved whatever its size. */
  readonly targets: ReadonlyArray<Target & { readonly mustGo?: boolean }>
  readonly git: ReadonlyArray<GitChange>
}

export interface Restored extends Changes {
  readonly remarks: ReadonlyArray<string>
  readonly failures: ReadonlyArray<string>
}

const writeToGit = Effect.fnUntraced(function* ({ gitDeadline }: Planned, changes: ReadonlyArray<GitChange>) {
  const failed = new Map<GitChange, string>()
  for (const [gitFolder, place] of new Map(changes.map(({ place }) => [place.gitFolder, place]))) {
    const own = changes.filter((change) => change.place.gitFolder === gitFolder)
    for (const [change, reason] of yield* writeGitChanges(place, own, gitDeadline)) failed.set(change, reason)
  }
  return failed
})

/** `announce` records what is about to change. If that or the saving fails, nothing is changed. */
export const restore = (
  planned: Planned,
  record: StepRecord,
  { targets, git }: Restoring,
  announce: (changes: Changes) => void
): Effect.Effect<Restored, Unjudged> =>
  Effect.gen(function* () {
    const { plan, home } = planned
    const changes = new Map<Surveyed, FileChange>()
    yield* inSlices("cannot save what an undo would displace", async (pace) => {
      const pack = openPack(`${home}/${record.pack}`)
      try {
        const save = saverTo(pack, plan.maxStoreBytes)
        const absent = spelledOtherwise(targets)
        for (const target of targets) {
          if (pace.isDue()) await pace.pause()
          const found = absent.has(target)
            ? undefined
            : versionAt(target, target.mustGo ? largestFileBytes : plan.maxFileBytes, pack)
          if (isSameVersion(found, target.wanted) && !isUnread(found)) continue
          changes.set({ ...target, found }, fileChangeAt(target, found, save(target.wanted)))
        }
      } finally {
        pack.close()
      }
    })
    yield* onStore(() => announce({ files: [...changes.values()], git }))

    // The index comes last, since an entry that git has pruned is made again from its file.
    const failedRefs = yield* writeToGit(
      planned,
      git.filter(({ kind }) => kind !== "index")
    )
    const rewritten = yield* inSlices("cannot rewrite the files", (pace) =>
      rewrite([...changes.keys()], `pdks-${shortId(plan)}`, pace)
    )
    const failed = new Map([
      ...failedRefs,
      ...(yield* writeToGit(
        planned,
        git.filter(({ kind }) => kind === "index")
      ))
    ])
    return {
      files: rewritten.done.map((target) => changes.get(target)!),
      git: git.filter((change) => !failed.has(change)),
      remarks: rewritten.remarks,
      failures: [...rewritten.failures, ...new Set(failed.values())]
    }
  })
