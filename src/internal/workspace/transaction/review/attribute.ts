// Sorts what was observed into the step's own edits, which are judged, and what git brought, which is not.
import * as Effect from "effect/Effect"
import { existsSync } from "node:fs"
import { Unjudged } from "../../../../Verdict.js"
import { configNames } from "../../../engine/config/configFile.js"
import { commitEditsIn } from "../../authorship/commitEdits.js"
import { type Authored, authoredIn } from "../../authorship/commits.js"
import { discardedAmong } from "../../authorship/discarded.js"
import { type Edit, editOf, sideOfContent, sideWithText } from "../../authorship/edit.js"
import { hookSettingEdits } from "../../authorship/hookSettings.js"
import { withMoves } from "../../authorship/movedFiles.js"
import { type Bases, withOwnFiles } from "../../authorship/ownFiles.js"
import { openRepository, type Repository } from "../../authorship/repository.js"
import { pathsInChangedStashes, pathsInStashes, stashesIn } from "../../authorship/stashed.js"
import { checkedOutSubmodules, movedSubmodules } from "../../authorship/submodules.js"
import { type FileInGit, filesInGit, indexEditsIn, type Move, movesIn } from "../../authorship/workingEdits.js"
import { gitChangesBetween } from "../../git/state/changes.js"
import { changesFrom } from "../../git/state/objects.js"
import { commitOf } from "../../git/state/read.js"
import { onFiles } from "../../service/attempt.js"
import { type Difference, labelOf, shownPath } from "../../snapshot/compare.js"
import { bytePath, isAtOrBelow, readablePath } from "../../snapshot/paths.js"
import { isLeaf } from "../../snapshot/tree.js"
import { configFilesOf } from "../../steps/rules.js"
import type { GitChange, RepositoryPlace } from "../../store/format.js"
import { type Ledger, openLedger } from "../../store/ledger.js"
import { gitFolderName } from "../extent.js"
import type { Observed, RepositoryStates } from "./observe.js"
import type { Step } from "../step.js"

export interface RepositoryReview {
  readonly repository: Repository
  readonly authored: Authored
  readonly changes: ReadonlyArray<GitChange>
  readonly moves: ReadonlyMap<string, Move>
  readonly files: ReadonlyMap<Difference, FileInGit>
  /** The paths in the stash entries that have come or gone. */
  readonly stashed: ReadonlySet<string>
  /** The paths at which a new file may have come out of the stash. */
  readonly unstashed: ReadonlySet<string>
  /** Those of the commits, the index and the settings. */
  readonly edits: ReadonlyArray<Edit>
}

export interface Attributed {
  readonly edits: ReadonlyArray<Edit>
  readonly repositories: ReadonlyArray<RepositoryReview>
  readonly inGit: ReadonlyMap<Difference, FileInGit>
  readonly discarded: ReadonlyArray<Difference>
  /** The files that would be the agent's own if there were a base branch. */
  readonly strict: ReadonlyArray<string>
}

export const isJudged = ({ area, zone }: Difference): boolean => area.role !== "gitState" && zone !== "ignored"

const limitsOf = ({ coverage, plan }: Step) => ({ coverage, maxFileBytes: plan.maxFileBytes })

const reviewRepository = Effect.fnUntraced(function* (
  step: Step,
  states: RepositoryStates,
  differences: ReadonlyArray<Difference>,
  ledger: Ledger
) {
  const { plan, rules, coverage } = step
  const { place, git, before, after } = states
  const repository = openRepository(plan.root, states, limitsOf(step))
  const authored = yield* authoredIn(repository, ledger.refusedCommits)
  const committed = yield* commitEditsIn(repository, authored)
  const inHead = yield* changesFrom(git, commitOf(before), commitOf(after))
  const moves = yield* movesIn(repository, inHead, authored, committed)
  const changes = gitChangesBetween(place, [before, after], inHead)
  const ruleFiles = configFilesOf(rules).map(bytePath)
  const files = yield* filesInGit(repository, differences, moves, { ...limitsOf(step), ruleFiles })
  const where = { root: plan.root, place, shownAs: gitFolderName(plan.root, place) }
  const ofSettings = hookSettingEdits(where, [before.settings, after.settings], coverage)
  const edits = [...committed.edits, ...(yield* indexEditsIn(repository, changes, moves)), ...ofSettings]
  const stashed = yield* pathsInChangedStashes(repository)
  // `git stash apply` leaves no trace in git, so only the command's text can rule it out.
  const mayHaveApplied = (plan.command ?? "stash").includes("stash") && differences.some((each) => !each.before)
  const unstashed = yield* pathsInStashes(repository, mayHaveApplied ? stashesIn(before) : [])
  return { repository, authored, changes, moves, files, stashed, unstashed, edits } satisfies RepositoryReview
})

/** Rules are written for files, so a folder is judged only where every change is forbidden. */
const folderEdits = ({ coverage }: Step, difference: Difference, parents: ReadonlySet<string>): Array<Edit> => {
  const { before, after } = difference
  const origin = shownPath(difference)
  const path = [origin, `${origin}/`].map(readablePath).find(coverage.isReadOnly)
  if (path === undefined || (!(before && after) && parents.has(origin))) return []
  const [from, to] = [before, after].map((side) => side && sideWithText("", String(side.mode)))
  return [{ ...editOf("disk", origin, from, to), path }]
}

/** The disk ignores case if the config also exists under its name in capitals. */
const diskFoldsCase = ({ plan, rules }: Step): boolean =>
  rules.config !== undefined && existsSync(`${plan.root}/${rules.config.name.toUpperCase()}`)

/**
 * A change is also judged under the name of each guarded link to it, and as the rules spell it if the disk folds case.
 * A second config counts as a change to the first.
 */
const withOtherNames = ({ stored, rules, coverage }: Step, edit: Edit, foldsCase: boolean): Array<Edit> => {
  const links = stored.links.filter(({ target }) => isAtOrBelow(edit.origin, target))
  const names = links.map(({ name, target }) => readablePath(name + edit.origin.slice(target.length)))
  const linked = [...names, ...(foldsCase ? coverage.spellingsOf(edit.path) : [])].map((path) => ({ ...edit, path }))
  const config = rules.config?.name
  const isSecond =
    config !== undefined && edit.path !== config && configNames.includes(edit.path) && edit.after !== undefined
  return [edit, ...linked, ...(isSecond ? [{ ...edit, path: config, before: edit.after }] : [])]
}

/** A git folder that is gone has taken its hooks with it. */
const lostHookEdits = ({ coverage }: Step, { lost }: Observed): Array<Edit> =>
  lost.some(({ path }) => path === ".git") && coverage.isReadOnly(".git/hooks/")
    ? [{ ...editOf("disk", ".git", sideWithText(""), undefined), path: ".git/hooks/" }]
    : []

const basesAmong = (reviews: ReadonlyArray<RepositoryReview>, place: RepositoryPlace): Bases | undefined => {
  const review = reviews.find(({ repository }) => repository.place.top === place.top)
  if (review === undefined) return undefined
  const { git, before, after } = review.repository
  if (before.base === undefined) return { git, commits: [commitOf(before) ?? []].flat(), isStrict: true }
  // The step's own commit may have moved the base branch, and the file was still its own until then.
  const later = review.authored.commits.size === 0 ? (after.base ?? []) : []
  return { git, commits: [before.base, later].flat(), isStrict: false }
}

export const attribute = (step: Step, observed: Observed): Effect.Effect<Attributed, Unjudged> =>
  Effect.gen(function* () {
    const { plan, home, rules, coverage } = step
    const [hidden] = observed.concealed
    if (hidden)
      return yield* Effect.fail(new Unjudged({ kind: "Spawn", reason: `${labelOf(hidden)} can no longer be read` }))
    const ledger = openLedger(home)
    const judged = observed.differences.filter(isJudged)
    const leaves = judged.filter(({ before, after }) => isLeaf(before) || isLeaf(after))

    const states = (yield* observed.repositories).toSorted((a, b) => b.place.top.length - a.place.top.length)
    const ownerOf = ({ area, path }: Difference) =>
      area.role === "root" && states.find(({ place }) => `${area.folder}/${path}`.startsWith(`${bytePath(place.top)}/`))
    const repositories = yield* Effect.forEach(states, (each) =>
      reviewRepository(
        step,
        each,
        leaves.filter((difference) => ownerOf(difference) === each),
        ledger
      )
    )
    const inGit = new Map(repositories.flatMap(({ files }) => [...files]))

    const parents = new Set(
      observed.differences.map((difference) => shownPath(difference).replace(/\/[^/]*$|^[^/]*$/, ""))
    )
    const submodules = repositories.flatMap(({ repository, moves }) => movedSubmodules(repository, moves))
    const checkedOut = (yield* Effect.forEach(repositories, ({ repository, files }) =>
      checkedOutSubmodules(repository, [...files.keys()], step.gitDeadline)
    )).flat()
    const onDisk = judged.flatMap((difference): ReadonlyArray<Edit> => {
      const { path, before, after, zone } = difference
      if (before === undefined && checkedOut.some((folder) => isAtOrBelow(path, folder))) return []
      if (!isLeaf(before) && !isLeaf(after))
        return submodules.includes(path) ? [] : folderEdits(step, difference, parents)
      const [from, to] = [before, after].map((side) => sideOfContent(side, shownPath(difference), limitsOf(step)))
      const edits = inGit.get(difference)?.edits ?? [editOf("disk", shownPath(difference), from, to)]
      return zone === "guarded" ? edits.map((edit) => ({ ...edit, isIgnored: true })) : edits
    })
    const all = [...onDisk, ...lostHookEdits(step, observed), ...repositories.flatMap(({ edits }) => edits)]
    const moved = yield* onFiles("cannot tell what changed", () => withMoves(rules.config, all))
    const foldsCase = diskFoldsCase(step)
    const basesOf = (place: RepositoryPlace) => Effect.succeed(basesAmong(repositories, place))
    const ownership = { root: plan.root, config: rules.config, coverage, ledger, basesOf }
    const { edits, strict } = yield* withOwnFiles(
      ownership,
      moved.flatMap((edit) => withOtherNames(step, edit, foldsCase))
    )

    const stashed = new Set(repositories.flatMap((review) => [...review.stashed]))
    const notStashed = observed.differences.filter(({ path }) => !stashed.has(path))
    const discarded = yield* onFiles("cannot tell what changed", () =>
      discardedAmong(notStashed, inGit, ledger, limitsOf(step))
    )
    return { edits, repositories, inGit, discarded, strict }
  })
