// The edits in the files and the index, less what a pull, a merge, a rebase or a switch has brought.
import * as Effect from "effect/Effect"
import type { Unjudged } from "../../../Verdict.js"
import { blobOfEntry, isInConflict } from "../git/state/changes.js"
import { type Blob, type BlobChange, commitsBeyond, findBlobs, isSameBlob } from "../git/state/objects.js"
import { commitOf } from "../git/state/read.js"
import type { Difference } from "../snapshot/compare.js"
import type { GitChange, GitState } from "../store/format.js"
import type { Committed } from "./commitEdits.js"
import type { Authored } from "./commits.js"
import { blobsOnDisk } from "./diskBlobs.js"
import { type Edit, editOf, type Side, sideOfContent, type TextLimits } from "./edit.js"
import { blobsOf, exactly, type Expected, expectedOfMerge, fits, isOneOf, isSoleSide, linesIn } from "./expected.js"
import type { Repository } from "./repository.js"

/**
 * The versions that git expects for a file before and after the step, when a merge or a change of `HEAD` makes them
 * differ.
 */
export interface Move {
  readonly from: Expected
  readonly to: Expected
  /** True if the step's own commits caused the difference. The change on disk is then judged in full. */
  readonly isAuthored: boolean
  /** Those commits came from `git commit`, so the change on disk is the step's edit and not git's. */
  readonly isOfEdits: boolean
}

const expectedIn = ({ git }: Repository, state: GitState) => {
  const picked = state.rebase && state.refs.REBASE_HEAD
  const incoming = [
    ...state.merging.map((commit) => ({ commit })),
    ...(picked ? [{ commit: picked, base: `${picked}^` }] : [])
  ]
  return expectedOfMerge(git, commitOf(state), incoming)
}

export const movesIn = (
  repository: Repository,
  inHead: ReadonlyMap<string, BlobChange>,
  { commits, ofEdits }: Authored,
  { changes }: Committed
): Effect.Effect<Map<string, Move>, Unjudged> =>
  Effect.gen(function* () {
    const { git, before, after } = repository
    const [earlier, later] = [yield* expectedIn(repository, before), yield* expectedIn(repository, after)]
    const gained =
      commits.size === 0
        ? []
        : yield* commitsBeyond(git, [commitOf(after) ?? []].flat(), [commitOf(before) ?? []].flat())
    const hasForeign = [...gained].some(([commit]) => !commits.has(commit))
    const byPath = new Map<string, Array<BlobChange & { readonly commit: string }>>()
    for (const [commit, each] of changes) {
      for (const [path, change] of each) byPath.set(path, [...(byPath.get(path) ?? []), { ...change, commit }])
    }

    const moves = new Map<string, Move>()
    for (const path of new Set([...inHead.keys(), ...earlier.keys(), ...later.keys()])) {
      const ours = (earlier.get(path) ?? later.get(path))?.ours
      const head = inHead.get(path) ?? { before: ours, after: ours }
      const own = earlier.has(path) || later.has(path) ? [] : (byPath.get(path) ?? [])
      const isOwnVersion = (blob: Blob): boolean => own.some((change) => isSameBlob(change.after, blob))
      const isChained = own.every((change) => isSameBlob(change.before, head.before) || isOwnVersion(change.before))
      const isAuthored = isOwnVersion(head.after) && (!hasForeign || isChained)
      moves.set(path, {
        from: earlier.get(path)?.expected ?? exactly(head.before),
        to: later.get(path)?.expected ?? exactly(head.after),
        isAuthored,
        isOfEdits: isAuthored && own.some(({ commit }) => ofEdits.has(commit))
      })
    }
    return moves
  })

/** Whether git has carried an uncommitted edit over to the new version, as it does with an autostash. */
const isCarried = ({ textOf }: Repository, { before, after }: BlobChange, { from, to }: Move): boolean => {
  const [known, kept] = [linesIn(from.sides.map(textOf).join("\n")), linesIn(textOf(after))]
  const uncommitted = [...linesIn(textOf(before))].filter((line) => !known.has(line))
  const isWhole = uncommitted.length > 0 ? uncommitted.every((line) => kept.has(line)) : !isOneOf(after, to)
  return before !== undefined && isWhole && fits(after, { base: from.base, sides: [before, ...to.sides] }, textOf)
}

const isStill = ({ from, to }: Move): boolean =>
  from.sides.length === to.sides.length && from.sides.every((side) => isOneOf(side, to))

type Pair = readonly [before: Side | undefined, after: Side | undefined]

/** The parts of a change that git's move does not explain. */
const unexplained = (repository: Repository, change: BlobChange, move: Move | undefined): Array<Pair> => {
  const { sideOf, startOf, textOf } = repository
  const whole: Pair = [sideOf(change.before), sideOf(change.after)]
  if (move === undefined || move.isAuthored) return [whole]
  const [wasClean, isClean] = [fits(change.before, move.from, textOf), fits(change.after, move.to, textOf)]
  if (wasClean && isClean) return []
  if (isStill(move)) return [whole]
  const onTop: Array<Pair> = isClean ? [] : [[startOf(move.to), whole[1]]]
  if (wasClean) return onTop
  if (isCarried(repository, change, move)) return []
  const discarded: Pair = [whole[0], startOf(move.from) ?? whole[1]]
  return [discarded, ...onTop]
}

const isPlainlyBrought = ({ before, after }: BlobChange, move: Move | undefined): boolean =>
  move !== undefined && !move.isAuthored && isSoleSide(before, move.from) && isSoleSide(after, move.to)

const blobsFor = (path: string, change: BlobChange, move: Move | undefined): Array<readonly [string, Blob]> => {
  if (isPlainlyBrought(change, move)) return []
  const expected = move === undefined || move.isAuthored ? [] : [...blobsOf(move.from), ...blobsOf(move.to)]
  return [change.before, change.after, ...expected].map((blob) => [path, blob])
}

export const indexEditsIn = (
  repository: Repository,
  changes: ReadonlyArray<GitChange>,
  moves: ReadonlyMap<string, Move>
): Effect.Effect<Array<Edit>, Unjudged> =>
  Effect.gen(function* () {
    const { after: state, toRoot } = repository
    const staged = changes.flatMap(({ kind, name: path, from, to }) => {
      // A file in conflict is judged on disk, and a staged change that is now committed is judged in its commit.
      const isCommitted = moves.get(path)?.isAuthored && !Object.hasOwn(state.staged, path)
      if (kind !== "index" || toRoot(path) === undefined || isInConflict(to) || isCommitted) return []
      const ours = from.split("\n").find((entry) => entry.endsWith(" 2")) ?? ""
      return { path, change: { before: blobOfEntry(isInConflict(from) ? ours : from), after: blobOfEntry(to) } }
    })
    yield* repository.load(staged.flatMap(({ path, change }) => blobsFor(path, change, moves.get(path))))
    return staged.flatMap(({ path, change }) => {
      const isBackToHead = !Object.hasOwn(state.staged, path)
      const pairs = isSameBlob(change.before, change.after) ? [] : unexplained(repository, change, moves.get(path))
      return pairs.map((pair) => ({ ...editOf("index", toRoot(path)!, ...pair), isBackToHead }))
    })
  })

/** What git has to do with one changed file. */
export interface FileInGit {
  readonly edits: ReadonlyArray<Edit>
  readonly move: Move | undefined
  /** The file was, or is now, as git has it. An untracked file is neither. */
  readonly wasClean: boolean
  readonly isClean: boolean
  /** The committed version before the step. Its text is loaded only if the file had uncommitted changes. */
  readonly committed: Side | undefined
}

/** `ruleFiles` are the config and its layer. Git may bring only the base branch's version of those. */
export const filesInGit = (
  repository: Repository,
  differences: ReadonlyArray<Difference>,
  moves: ReadonlyMap<string, Move>,
  { ruleFiles, ...limits }: TextLimits & { readonly ruleFiles: ReadonlyArray<string> }
): Effect.Effect<Map<Difference, FileInGit>, Unjudged> =>
  Effect.gen(function* () {
    const { git, fromRoot, textOf } = repository
    const [head, base] = [commitOf(repository.before), repository.after.base]
    const names = differences.flatMap(({ path }) => [
      ...(head === undefined || moves.has(fromRoot(path)) ? [] : [`${head}:${fromRoot(path)}`]),
      ...(base !== undefined && ruleFiles.includes(path) ? [`${base}:${fromRoot(path)}`] : [])
    ])
    const found = yield* findBlobs(git, names)
    const files = differences.map(({ path: origin, before, after }) => {
      const path = fromRoot(origin)
      const [move, id] = [moves.get(path), found.get(`${head}:${path}`)?.id]
      const unmoved = exactly(id === undefined ? undefined : { mode: "", id })
      const { from, to } = move ?? { from: unmoved, to: unmoved }
      return {
        origin,
        path,
        before,
        after,
        move,
        from,
        to,
        candidates: [...from.sides, ...to.sides],
        isCheckedOut: !!move
      }
    })
    const blobs = yield* blobsOnDisk(repository, files)
    for (const [index, file] of files.entries()) {
      for (const side of ["before", "after"] as const) {
        const blob = blobs[index]![side]
        if (blob?.id.startsWith("disk"))
          repository.remember(blob.id, sideOfContent(file[side], file.origin, limits)!.text)
      }
    }
    const isAmong = (blob: Blob, { sides }: Expected): boolean => sides.some((side) => side?.id === blob?.id)
    yield* repository.load(
      files.flatMap(({ path, move, from }, index) => {
        const committed = isAmong(blobs[index]!.before, from) ? [] : [[path, from.sides[0]] as const]
        return [...committed, ...(move && !move.isAuthored ? blobsFor(path, blobs[index]!, move) : [])]
      }),
      found.values()
    )

    return new Map(
      files.map(({ origin, path, before, after, move, from, to }, index) => {
        const change = blobs[index]!
        const isInGit = (blob: Blob, expected: Expected): boolean =>
          (move !== undefined || blob !== undefined) && (isAmong(blob, expected) || fits(blob, expected, textOf))
        const [wasClean, isClean] = [isInGit(change.before, from), isInGit(change.after, to)]
        const isOfBase = change.after !== undefined && change.after.id === found.get(`${base}:${path}`)?.id
        const isPlain = move === undefined || move.isAuthored || (ruleFiles.includes(origin) && !isOfBase)
        const pairs: Array<Pair> = isPlain
          ? [[sideOfContent(before, origin, limits), sideOfContent(after, origin, limits)]]
          : unexplained(repository, change, move)
        const edits = pairs.map((pair, part) => ({
          ...editOf("disk", origin, ...pair),
          isCommitted: isClean && move !== undefined,
          isBackToHead: isPlain ? isClean && move === undefined : !wasClean && part === 0
        }))
        return [differences[index]!, { edits, move, wasClean, isClean, committed: repository.sideOf(from.sides[0]) }]
      })
    )
  })
