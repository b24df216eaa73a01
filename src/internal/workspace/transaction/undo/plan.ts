// Decides what to undo after a refusal. A command's write looks the same as a person's save at that moment, so the plan
// undoes only what the rules and git's consistency require.
import * as Effect from "effect/Effect"
import type { Unjudged } from "../../../../Verdict.js"
import type { Edit } from "../../authorship/edit.js"
import { hookKeys } from "../../authorship/hookSettings.js"
import { pathsInChangedStashes } from "../../authorship/stashed.js"
import type { Move } from "../../authorship/workingEdits.js"
import { asBytes, fromLatin1 } from "../../git/run.js"
import { indexEntryOf, keyOfSetting, reversed } from "../../git/state/changes.js"
import { repositoryAt } from "../../git/state/place.js"
import { readingGit } from "../../git/state/access.js"
import { commitOf, operationRefs } from "../../git/state/read.js"
import { type Content, type Lost, shownPath } from "../../snapshot/compare.js"
import { isAtOrBelow, nameOf, parentOf, readablePath } from "../../snapshot/paths.js"
import { draftName } from "../../snapshot/rewrite.js"
import { isLeaf, isSameVersion, isUnread } from "../../snapshot/tree.js"
import { isLiveFile } from "../../snapshot/zones.js"
import type { Restoring } from "../../steps/restore.js"
import { isLoneJournal } from "../../steps/takeBack.js"
import type { GitChange, GitState } from "../../store/format.js"
import { shortHash } from "../../store/pack.js"
import type { RepositoryReview } from "../review/attribute.js"
import type { Observed } from "../review/observe.js"
import type { Overlapped } from "../review/overlap.js"
import type { Review } from "../review/review.js"
import type { Step } from "../step.js"

export interface Undoing {
  /** The whole step goes back, and not only what was refused. */
  readonly isWhole: boolean
  /** Commits stay, with their files. After a kill, a person may have made them. */
  readonly sparesCommits: boolean
}

export interface UndoPlan extends Restoring {
  /** What was not saved, and was only moved. */
  readonly moves: ReadonlyArray<Lost>
}

export const refusedEdits = ({ attributed, refusedPaths }: Review): Array<Edit> =>
  (attributed?.edits ?? []).filter(({ path }) => refusedPaths.has(path) || refusedPaths.has(path.replace(/\/$/, "")))

const operationOf = ({ refs, merging, rebase }: GitState): string =>
  JSON.stringify([merging, rebase, operationRefs.filter((name) => name !== "AUTO_MERGE").map((name) => refs[name])])

const autostashesIn = ({ refs, rebase }: GitState): Array<string> =>
  [refs.MERGE_AUTOSTASH, rebase?.autostash].flatMap((commit) => commit || [])

/** The file as git brought it, for taking back an edit on top of a pull while the pull stays. */
const broughtContent = Effect.fnUntraced(function* ({ repository }: RepositoryReview, path: string, { to }: Move) {
  const [blob] = to.sides
  if (blob === undefined) return undefined
  const bytes = asBytes(
    yield* repository.git(["cat-file", "--filters", `--path=${fromLatin1(repository.fromRoot(path))}`, blob.id])
  )
  const mode = blob.mode === "100755" ? 0o755 : 0o644
  return {
    kind: "file",
    mode,
    size: bytes.length,
    content: shortHash(bytes),
    offset: 0,
    bytes: () => bytes
  } satisfies Content
})

/**
 * A clean worktree that the step added is removed with its new branch. Otherwise the command could not be run again.
 */
const removalOfWorktrees = Effect.fnUntraced(function* ({ gitDeadline }: Step, { repository }: RepositoryReview) {
  const { place, before, after } = repository
  const removals: Array<GitChange> = []
  for (const { path, branch, commit = "" } of after.otherWorktrees) {
    const added = before.otherWorktrees.some((known) => known.path === path) ? undefined : repositoryAt(path)
    if (added === undefined || ![commitOf(before), ...Object.values(before.refs)].includes(commit)) continue
    if ((yield* readingGit(added, gitDeadline)(["status", "--porcelain", "--ignored"])) !== "") continue
    removals.push({ place, kind: "worktree", name: path, from: path, to: "" })
    if (branch !== undefined && !(branch in before.refs))
      removals.push({ place, kind: "ref", name: branch, from: commit, to: "" })
  }
  return removals
})

// Setting these back would leave the repository unreadable, or hide files from git.
const structuralKeys = /^(extensions\.|core\.(repositoryformatversion|sparsecheckout|bare|worktree)|index\.sparse)/

const planRepository = Effect.fnUntraced(function* (
  step: Step,
  review: RepositoryReview,
  origins: ReadonlySet<string>,
  { isWhole, sparesCommits }: Undoing
) {
  const { plan } = step
  const { repository, authored, changes, moves, files, stashed } = review
  const { before, after, fromRoot, toRoot } = repository
  const own = review.edits.filter(({ origin }) => origins.has(origin))
  const refusedFiles = [...files].filter(([{ path }]) => origins.has(path))
  const indexed = new Set(changes.flatMap(({ kind, name }) => (kind === "index" ? (toRoot(name) ?? []) : [])))
  const isOperationChanged = operationOf(before) !== operationOf(after)

  const isOnTop = ({ to, isAuthored }: Move): boolean =>
    !isAuthored && to.sides.length === 1 && (to.sides[0]?.mode ?? "100").startsWith("100")
  const needsRollback =
    own.some(({ source }) => source === "commit") ||
    refusedFiles.some(([, { move, wasClean, isClean }]) => move && (isClean || !wasClean || !isOnTop(move))) ||
    (isOperationChanged && [...origins].some((path) => indexed.has(path) && !moves.has(fromRoot(path)))) ||
    // A branch that the step created and switched to is removed too. Otherwise a corrected command could not create it.
    (origins.size > 0 &&
      after.head !== before.head &&
      !(after.head in before.refs) &&
      after.head in after.refs &&
      authored.commits.size === 0)
  const rollsBack = !sparesCommits && (isWhole || needsRollback)

  const touchesStash = [...stashed].some(
    (path) => origins.has(path) || (isWhole && [...files.keys()].some((each) => each.path === path))
  )
  const stashGoesBack = !sparesCommits && (touchesStash || plan.undo === "all")
  const mayHaveAdded = plan.undo === "all" || /\bworktree\s+add\b/.test(plan.command ?? "")
  const ofWorktrees = mayHaveAdded && !sparesCommits ? yield* removalOfWorktrees(step, review) : []

  const isSiblings = ({ from, to }: GitChange): boolean =>
    from === "" &&
    to !== commitOf(after) &&
    to !== commitOf(before) &&
    after.otherWorktrees.some(({ commit }) => commit === to)
  const goesBack = (change: GitChange): boolean => {
    const { kind, name } = change
    if (kind === "stash") return stashGoesBack
    if (kind === "worktree") return false
    if (kind === "head" || kind === "ref") return rollsBack && !isSiblings(change)
    if (kind === "setting") {
      const key = keyOfSetting(change)
      return (
        (hookKeys.test(key) && (isWhole || own.some(({ source }) => source === "setting"))) ||
        (plan.undo === "all" && !structuralKeys.test(key))
      )
    }
    const path = toRoot(name) ?? ""
    const isCommitted = moves.has(name) && !Object.hasOwn(after.staged, name)
    return rollsBack || (!isCommitted && (origins.has(path) || (stashGoesBack && stashed.has(path))))
  }
  const git = changes
    .filter(goesBack)
    .map(reversed)
    .map((change) => {
      const move = change.kind === "index" && !rollsBack ? moves.get(change.name) : undefined
      return move?.to.sides.length === 1 ? { ...change, to: indexEntryOf(move.to.sides[0]) } : change
    })

  const autostashed = rollsBack ? yield* pathsInChangedStashes(repository, autostashesIn) : []
  const alsoBack = new Set([...(stashGoesBack ? stashed : []), ...autostashed])
  const [spared, instead] = [new Set<string>(), new Map<string, Content | undefined>()]
  for (const [{ path }, { move, isClean }] of files) {
    const isByGit = isClean || move !== undefined || (isOperationChanged && indexed.has(path))
    if (rollsBack && isByGit && !move?.isOfEdits) alsoBack.add(path)
    if (rollsBack || move === undefined) continue
    if (isClean) spared.add(path)
    else if ((isWhole || origins.has(path)) && move.to.sides.length === 1)
      instead.set(path, yield* broughtContent(review, path, move))
  }
  return {
    git: [...ofWorktrees, ...git],
    alsoBack,
    spared,
    instead,
    rolledBack: rollsBack ? repository.place.gitFolder : undefined
  }
})

/**
 * An ignored file may be a database, a log or a build. Unless a rule guards it, it is restored only if it was deleted.
 */
const mayBeRewritten = ({ coverage }: Step, { path, zone, after }: Overlapped): boolean => {
  const isInUse = zone === "guarded" && isLiveFile(path) && !coverage.isReadOnly(readablePath(path))
  return after === undefined || (zone !== "ignored" && !isInUse)
}

/** Adds the folders above the chosen paths, and what has come or gone below them. */
const withRelatives = (differences: ReadonlyArray<Overlapped>, chosen: ReadonlySet<string>): Array<Overlapped> => {
  const above = new Set<string>()
  for (let path of chosen) while (path !== "") above.add((path = parentOf(path)))
  const leaves = new Set(differences.filter(({ before, after }) => isLeaf(before) || isLeaf(after)).map(shownPath))
  const isBelowChosen = (path: string): boolean =>
    path !== "" && ((chosen.has(path) && leaves.has(path)) || isBelowChosen(parentOf(path)))
  return differences.filter((difference) => {
    const path = shownPath(difference)
    const isReplaced = difference.before?.kind !== difference.after?.kind
    return chosen.has(path) || (above.has(path) && isReplaced) || isBelowChosen(parentOf(path))
  })
}

/** The files that were moved to a refused path. They go back too, or the undo would leave them in neither place. */
const movedOnto = (refused: ReadonlySet<string>, differences: ReadonlyArray<Overlapped>): Array<string> => {
  const arrived = new Set(
    differences.flatMap((each) => (refused.has(shownPath(each)) && each.after?.size ? each.after.content : []))
  )
  return differences
    .filter(({ before, after }) => after === undefined && before?.kind === "file" && arrived.has(before.content))
    .map(shownPath)
}

/** The new files to which a refused path was moved. They go too, or the undo would leave the file in both places. */
const movedAway = (refused: ReadonlySet<string>, differences: ReadonlyArray<Overlapped>): Array<string> => {
  const gone = differences.filter((each) => refused.has(shownPath(each)) && each.after === undefined)
  // Only a file that was saved can be put back. The copy of any other is all that is left of it.
  const saved = new Map(
    gone.flatMap(({ before, identity }) => (before && before.offset >= 0 ? [[identity, before]] : []))
  )
  return differences
    .filter(
      ({ before, after, identity }) => !before && after?.kind === "file" && isSameVersion(saved.get(identity), after)
    )
    .map(shownPath)
}

export const planUndo = (
  step: Step,
  review: Review,
  observed: Observed,
  undoing: Undoing
): Effect.Effect<UndoPlan, Unjudged> =>
  Effect.gen(function* () {
    const refused = new Set(refusedEdits(review).map(({ origin }) => origin))
    const moved = [movedOnto, movedAway].flatMap((pathsOf) => pathsOf(refused, observed.differences))
    const origins = new Set([...refused, ...moved])
    const plans = yield* Effect.forEach(review.attributed?.repositories ?? [], (each) =>
      planRepository(step, each, origins, undoing)
    )
    const spared = new Set(plans.flatMap((each) => [...each.spared]))
    const instead = new Map(plans.flatMap((each) => [...each.instead]))
    const drafts = observed.differences.filter(({ path }) => nameOf(path) === draftName).map(shownPath)
    const chosen = new Set([...origins, ...drafts, ...plans.flatMap(({ alsoBack }) => [...alsoBack])])

    const moves = observed.lost.filter(
      ({ path, movedTo }) => movedTo !== undefined && (undoing.isWhole || origins.has(path))
    )
    const isMovedBack = (path: string): boolean =>
      moves.some((move) => isAtOrBelow(path, move.movedTo!) || isAtOrBelow(path, move.path))
    const inProject = observed.differences.filter(({ area, path }) => area.role !== "gitState" && !isMovedBack(path))
    const needed = new Set(withRelatives(inProject, chosen))
    const all = inProject.filter((each) => needed.has(each) || (undoing.isWhole && mayBeRewritten(step, each)))
    const restored = new Set(all.map(({ path }) => path))
    const files = all.filter(
      ({ path, zone }) => !spared.has(path) && !(zone === "ignored" && isLoneJournal(path, restored))
    )
    const rolledBack = plans.flatMap((each) => each.rolledBack ?? [])
    const ofGit = observed.differences.filter(
      ({ area }) => area.role === "gitState" && rolledBack.includes(readablePath(area.folder))
    )

    const targets = [...files, ...ofGit].flatMap((difference) => {
      const { area, path, before, after, floor, isEntangled } = difference
      const mustGo = origins.has(shownPath(difference))
      // Another step's edit is kept, unless this step's refused change would survive in it, or the two are mixed and no
      // verdict can check the result.
      const keepsFloor =
        !(mustGo && isSameVersion(floor, after)) && !(isEntangled && review.verdict._tag === "Unjudged")
      const wanted = area.role === "root" && instead.has(path) ? instead.get(path) : keepsFloor ? floor : before
      return isSameVersion(wanted, after) && !isUnread(after) ? [] : { area, path, wanted, mustGo }
    })
    return { targets, git: plans.flatMap(({ git }) => git), moves }
  })
