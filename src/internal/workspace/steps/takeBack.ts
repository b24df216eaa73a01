// Takes recorded changes back at a person's request. That is a step of its own, so it can be taken back too.
import * as Effect from "effect/Effect"
import { type Unjudged, Upheld } from "../../../Verdict.js"
import { outdatedGitChanges, reversed } from "../git/state/changes.js"
import { onFiles, onStore } from "../service/attempt.js"
import { bytePath, isAtOrBelow } from "../snapshot/paths.js"
import { versionAt } from "../snapshot/rewrite.js"
import { isLeaf, isSameVersion } from "../snapshot/tree.js"
import { isLiveFile } from "../snapshot/zones.js"
import type { Changes, FileChange, GitChange, StepRecord } from "../store/format.js"
import { appendRecord } from "../store/history.js"
import { labelsOf } from "./account.js"
import { largestFileBytes, type Planned } from "./plan.js"
import { commitRecord, newRecord } from "./record.js"
import { locatedIn, recordedContent, restore, type Restored } from "./restore.js"

export interface TakingBack {
  readonly from: StepRecord
  readonly changes: Changes
  /** Only these paths from the root, in bytes. With none, everything. */
  readonly paths: ReadonlyArray<string>
  /** What to do about a file that has changed since: leave it, overwrite it, or change nothing at all. */
  readonly whenChanged: "leave" | "overwrite" | "stop"
}

export interface TakenBack extends Restored {
  /** What has changed since the step, and was left as it is. */
  readonly left: ReadonlyArray<string>
}

/** A database or a log that a program may still be writing. It is put back only when it is asked for by name. */
export const isInUse = ({ isIgnored, path, to }: FileChange): boolean =>
  isIgnored === true && to !== undefined && isLiveFile(path)

/** A database's journal corrupts it unless the two come back together. */
export const isLoneJournal = (path: string, restored: ReadonlySet<string>): boolean =>
  /-(wal|shm|journal)$/.test(path) && !restored.has(path.replace(/-\w+$/, ""))

const selected = ({ plan }: Planned, { changes: { files, git }, paths }: TakingBack): Changes => {
  if (paths.length === 0) {
    const atRest = files.filter((change) => !isInUse(change))
    const restored = new Set(atRest.map(({ path }) => path))
    return { files: atRest.filter(({ isIgnored, path }) => !(isIgnored && isLoneJournal(path, restored))), git }
  }
  const isAsked = (path: string): boolean => paths.some((asked) => isAtOrBelow(path, asked))
  const inRoot = ({ place, name }: GitChange): string =>
    `${bytePath(place.top)}/${name}`.slice(bytePath(plan.root).length + 1)
  return {
    files: files.filter(
      ({ area, path }) => area?.role !== "gitState" && isAsked(area ? `${area.shownAs}/${path}` : path)
    ),
    git: git.filter((change) => change.kind === "index" && isAsked(inRoot(change)))
  }
}

/** If a branch or `HEAD` has moved on since, git is left alone, since setting only a part of it back would confuse. */
const currentGitChanges = Effect.fnUntraced(function* ({ gitDeadline }: Planned, wanted: ReadonlyArray<GitChange>) {
  let current: Array<GitChange> = []
  for (const [gitFolder, place] of new Map(wanted.map(({ place }) => [place.gitFolder, place]))) {
    const own = wanted.filter((change) => change.place.gitFolder === gitFolder && change.kind !== "worktree")
    const outdated = new Set(yield* outdatedGitChanges(place, own, gitDeadline))
    if ([...outdated].some(({ kind }) => kind === "ref" || kind === "head")) continue
    current = current.concat(own.filter((change) => !outdated.has(change)))
  }
  return current
})

export const takeBack = (planned: Planned, request: TakingBack): Effect.Effect<TakenBack, Unjudged> =>
  Effect.gen(function* () {
    const { plan, home } = planned
    const { files, git } = selected(planned, request)
    const wantedGit = git.map(reversed)
    const gitChanges = yield* currentGitChanges(planned, wantedGit)
    const gitLeft = wantedGit.filter((change) => !gitChanges.includes(change))

    const hasChanged = (change: FileChange): boolean => {
      const now = versionAt(locatedIn(plan.root, change), change.to?.content ? largestFileBytes : plan.maxFileBytes)
      const isFolder = now?.kind === "folder" && !isLeaf(change.to)
      return !isFolder && !isSameVersion(now, change.to) && !isSameVersion(now, change.from)
    }
    const changed = new Set(yield* onFiles("cannot read the files", () => files.filter(hasChanged)))
    const isLeft = (change: FileChange): boolean =>
      change.area?.role === "gitState"
        ? gitLeft.length > 0 || (changed.has(change) && gitChanges.length === 0)
        : changed.has(change) && request.whenChanged !== "overwrite"
    const left = labelsOf({ files: files.filter(isLeft), git: gitLeft })
    const nothing = { files: [], git: [], remarks: [], failures: [], left }
    if (request.whenChanged === "stop" && left.length > 0) return nothing

    const targets = files
      .filter((change) => !isLeft(change))
      .map((change) => ({
        ...locatedIn(plan.root, change),
        wanted: recordedContent(home, request.from, change.from),
        mustGo: !!change.to?.content
      }))
      .sort((a, b) => (a.path < b.path ? -1 : 1))
    if (targets.length + gitChanges.length === 0) return nothing
    const record = yield* newRecord(planned, "undo", new Upheld({ advisories: "", findings: [] }))
    const restored = yield* restore(planned, record, { targets, git: gitChanges }, (made) =>
      appendRecord(home, { ...record, made })
    )
    yield* onStore(() => commitRecord(home, { ...record, made: { files: restored.files, git: restored.git } }))
    return { ...restored, left }
  })
