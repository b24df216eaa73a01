// The edits in a step's commits, and those that it makes by moving a branch back.
import * as Effect from "effect/Effect"
import type { Unjudged } from "../../../Verdict.js"
import { type BlobChange, changesFrom, changesOfCommits, commitsBeyond, isSameBlob } from "../git/state/objects.js"
import type { Authored } from "./commits.js"
import { type Edit, editOf } from "./edit.js"
import { blobsOf, exactly, expectedOfMerge, fits, isSoleSide } from "./expected.js"
import type { Repository } from "./repository.js"

/** Lists the edits in `result` that an automatic merge of `incoming` into `ours` would not have made. */
const beyondMerge = Effect.fnUntraced(function* (
  repository: Repository,
  [ours, ...incoming]: readonly [string, ...Array<string>],
  result: string
) {
  const { git, textOf, toRoot } = repository
  const merged = yield* expectedOfMerge(
    git,
    ours,
    incoming.map((commit) => ({ commit }))
  )
  const made = yield* changesFrom(git, ours, result)
  const unexpected = [...new Set([...merged.keys(), ...made.keys()])]
    .map((path) => ({
      path,
      expected: merged.get(path)?.expected ?? exactly(made.get(path)!.before),
      blob: made.has(path) ? made.get(path)!.after : merged.get(path)!.ours
    }))
    .filter(({ path, expected, blob }) => toRoot(path) !== undefined && !isSoleSide(blob, expected))
  yield* repository.load(
    unexpected.flatMap(({ path, expected, blob }) => [blob, ...blobsOf(expected)].map((each) => [path, each] as const))
  )
  return unexpected
    .filter(({ expected, blob }) => !fits(blob, expected, textOf))
    .map(({ path, expected, blob }) =>
      editOf("commit", toRoot(path)!, repository.startOf(expected), repository.sideOf(blob))
    )
})

/** The lines that a change adds, as `+LINE`, and those that it removes, as `-LINE`. */
const changedLines = ({ textOf }: Repository, { before, after }: BlobChange): Array<string> => {
  const counts = new Map<string, number>()
  for (const line of textOf(after).split("\n")) counts.set(line, (counts.get(line) ?? 0) + 1)
  for (const line of textOf(before).split("\n")) counts.set(line, (counts.get(line) ?? 0) - 1)
  return [...counts].flatMap(([line, count]) => (count === 0 ? [] : (count > 0 ? "+" : "-") + line))
}

/** Whether a rebase or an amend only copied this change from an earlier commit. A copied change is not the step's. */
const isCopy = (repository: Repository, change: BlobChange, originals: ReadonlyArray<BlobChange>): boolean => {
  if (originals.length === 0) return false
  if (originals.some(({ after }) => isSameBlob(after, change.after))) return true
  const known = new Set(originals.flatMap((original) => changedLines(repository, original)))
  const lines = changedLines(repository, change)
  return change.after !== undefined && lines.length > 0 && lines.every((line) => known.has(line))
}

/** The changes of the commits that the step has rewritten, by path. */
const originalChanges = Effect.fnUntraced(function* ({ git }: Repository, { commits, rewritten }: Authored) {
  const replaced = new Set<string>()
  for (const [tip, remaining] of commits.size === 0 ? [] : rewritten) {
    for (const commit of (yield* commitsBeyond(git, [tip], [remaining])).keys()) replaced.add(commit)
  }
  const byPath = new Map<string, Array<BlobChange>>()
  for (const changes of (yield* changesOfCommits(
    git,
    [...replaced].filter((commit) => !commits.has(commit))
  )).values()) {
    for (const [path, change] of changes) byPath.set(path, [...(byPath.get(path) ?? []), change])
  }
  return byPath
})

/**
 * If a branch lost commits, it is compared with a merge of its old tip and any existing commits that it gained. The
 * lost changes then show as edits.
 */
const editsOfRewinds = Effect.fnUntraced(function* (repository: Repository, { commits }: Authored) {
  const { git, before, after } = repository
  const elsewhere = [...before.otherWorktrees, ...after.otherWorktrees].map(({ branch }) => branch)
  const edits: Array<Edit> = []
  for (const [ref, tip] of Object.entries(after.refs)) {
    const old = before.refs[ref]
    if (!ref.startsWith("refs/heads/") || old === undefined || elsewhere.includes(ref)) continue
    if ((yield* commitsBeyond(git, [old], [tip])).size === 0) continue
    const reached = new Set([tip])
    for (const commit of reached) for (const parent of commits.get(commit) ?? []) reached.add(parent)
    const gained = [...reached].filter((commit) => !commits.has(commit))
    const newest = gained.length < 2 ? gained : (yield* git(["merge-base", "--independent", ...gained])).match(/\w+/g)!
    edits.push(...(yield* beyondMerge(repository, [old, ...newest], tip)))
  }
  return edits
})

export interface Committed {
  readonly edits: ReadonlyArray<Edit>
  /** What each commit that is no merge changes, copies included. */
  readonly changes: ReadonlyMap<string, ReadonlyMap<string, BlobChange>>
}

export const commitEditsIn = (repository: Repository, authored: Authored): Effect.Effect<Committed, Unjudged> =>
  Effect.gen(function* () {
    const { git, sideOf, toRoot } = repository
    const changes = yield* changesOfCommits(git, [...authored.commits.keys()])
    const originals = yield* originalChanges(repository, authored)
    const inRoot = [...changes.values()].flatMap((each) => [...each]).filter(([path]) => toRoot(path) !== undefined)
    const withOriginals = inRoot.flatMap(([path, change]) =>
      [change, ...(originals.get(path) ?? [])].map((each) => [path, each] as const)
    )
    yield* repository.load(
      withOriginals.flatMap(([path, { before, after }]) => [[path, before] as const, [path, after] as const])
    )

    let edits: Array<Edit> = []
    for (const [commit, [first, ...others]] of authored.commits) {
      const own = [...(changes.get(commit) ?? [])]
        .filter(
          ([path, change]) => toRoot(path) !== undefined && !isCopy(repository, change, originals.get(path) ?? [])
        )
        .map(([path, { before, after }]) => editOf("commit", toRoot(path)!, sideOf(before), sideOf(after)))
      const ofMerge = others.length === 0 ? [] : yield* beyondMerge(repository, [first!, ...others], commit)
      edits = edits.concat([...own, ...ofMerge].map((edit) => ({ ...edit, commit })))
    }
    return { edits: edits.concat(yield* editsOfRewinds(repository, authored)), changes }
  })
