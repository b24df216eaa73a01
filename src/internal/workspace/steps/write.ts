// A write that was judged beforehand, as a step: its files are saved before it and after it.
import * as Effect from "effect/Effect"
import { posix } from "node:path"
import type { CovenantInput } from "../../../CovenantInput.js"
import type { Unjudged, Verdict } from "../../../Verdict.js"
import type { FileChange as ProposedChange } from "../../core/request.js"
import { judgedText } from "../../core/text.js"
import { onStore } from "../service/attempt.js"
import { Enclosing } from "../service/enclosing.js"
import { bytePath, staysInside } from "../snapshot/paths.js"
import { versionAt } from "../snapshot/rewrite.js"
import { isSameVersion } from "../snapshot/tree.js"
import {
  decodeStored,
  type FileChange,
  type StepRecord,
  StoredWrite,
  storeVersion,
  type Version
} from "../store/format.js"
import { realPlace } from "../service/files.js"
import { type OpenFile, pathOfOpen, readOpen, removeOpen, writeOpen } from "../store/openSteps.js"
import { shortHash, withPack } from "../store/pack.js"
import type { Planned } from "./plan.js"
import { commitRecord, newRecord } from "./record.js"
import { locatedIn, recordedContent, rootArea } from "./restore.js"

export type OpenWrite = typeof StoredWrite.Type

export interface Permission {
  readonly verdict: Verdict
  readonly isApproved: boolean
}

export const changesIn = ({ toolCalls }: CovenantInput): Array<ProposedChange> =>
  toolCalls.flatMap(({ fileChange }) => fileChange ?? [])

/** The path in the root that a change reaches. Deleting a link removes the link, and any other change follows it. */
export const reachedPath = (root: string, { kind, path }: ProposedChange): string | undefined => {
  const spelled = posix.resolve(root, path)
  const real =
    kind === "delete" ? posix.join(realPlace(posix.dirname(spelled)), posix.basename(spelled)) : realPlace(spelled)
  const inRoot = posix.relative(root, real)
  return staysInside(inRoot) ? bytePath(inRoot) : undefined
}

/**
 * Saves the files, and marks the write as open, so that a concurrent transaction does not take it for its own change.
 */
export const beginWrite = (
  planned: Planned,
  changes: ReadonlyArray<ProposedChange>,
  { verdict, isApproved }: Permission,
  holder: string
): Effect.Effect<readonly [OpenFile, OpenWrite], Unjudged> =>
  Effect.flatMap(newRecord(planned, "write", verdict), (started) =>
    onStore(() => {
      const { plan, home } = planned
      const byPath = new Map(changes.map((change) => [reachedPath(plan.root, change), change.post]))
      const files = withPack(`${home}/${started.pack}`, "a+", (pack) =>
        [...byPath].flatMap(([path, post]): Array<FileChange> => {
          if (path === undefined) return []
          const from = versionAt({ area: rootArea(plan.root), path }, plan.maxFileBytes, pack)
          const to =
            post === undefined
              ? undefined
              : ({ kind: "file", mode: 0, size: 0, content: shortHash(post), offset: -1 } as const)
          return [{ path, from, to }]
        })
      )
      const isCleared = isApproved || plan.enforce !== "advise"
      const record: StepRecord = {
        ...started,
        verdict: "Upheld",
        ...(isApproved && { isApproved }),
        isCleared,
        made: { files, git: [] }
      }
      const [file, open] = [
        { kind: "write", id: plan.id, holder } as const,
        { version: storeVersion, root: plan.root, maxFileBytes: plan.maxFileBytes, record } as const
      ]
      writeOpen(home, file, open)
      return [file, open] as const
    })
  )

export const readOpenWrite = (home: string, file: OpenFile): OpenWrite | undefined => {
  const text = readOpen(home, file)
  return text === undefined ? undefined : decodeStored(StoredWrite, pathOfOpen(home, file), text)
}

/**
 * Completes the record from the disk. If the write's end was not seen, a file counts only if it has the intended text.
 */
export const landedRecord = (home: string, { root, maxFileBytes, record }: OpenWrite, wasSeen: boolean): StepRecord => {
  const files = withPack(`${home}/${record.pack}`, "a+", (pack) =>
    record.made.files.flatMap((change) => {
      const to = versionAt(locatedIn(root, change), maxFileBytes, pack)
      return isSameVersion(change.from, to) || (!wasSeen && to?.content !== change.to?.content) ? [] : { ...change, to }
    })
  )
  const intended = new Map(record.made.files.map(({ path, to }) => [path, to?.content]))
  // Rules see a binary file as empty text.
  const isEmptyText = (version: Version | undefined): boolean =>
    judgedText(recordedContent(home, record, version)?.bytes() ?? Buffer.from("?")) === ""
  // A command may have changed the file right after the write, and that change must not pass as judged.
  const isAsJudged = files.every(
    ({ path, to }) => intended.get(path) === to?.content || (intended.get(path) === shortHash("") && isEmptyText(to))
  )
  return { ...record, isCleared: record.isCleared && isAsJudged, made: { files, git: [] } }
}

export const endWrite = (home: string, file: OpenFile, open: OpenWrite, wasSeen: boolean): void => {
  const record = landedRecord(home, open, wasSeen)
  if (wasSeen || record.made.files.length > 0) commitRecord(home, record)
  removeOpen(home, file)
}

/** Runs a permitted write as a step. A write that has landed stays, even if the history cannot be told of it. */
export const asWriteStep = <A, E, R>(
  write: Effect.Effect<A, E, R>,
  planned: Planned,
  [file, open]: readonly [OpenFile, OpenWrite]
): Effect.Effect<A, E, R> =>
  Effect.flatMap(Enclosing, (outer) =>
    Effect.ensuring(
      Effect.provideService(write, Enclosing, { ...outer, writeId: planned.plan.id }),
      Effect.catchAll(
        onStore(() => endWrite(planned.home, file, open, true)),
        ({ reason }) => Effect.logWarning(reason)
      )
    )
  )
