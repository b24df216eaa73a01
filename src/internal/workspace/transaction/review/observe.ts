// What differs from the checkpoint now, in the files and in git.
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { existsSync } from "node:fs"
import type { Unjudged } from "../../../../Verdict.js"
import { withoutSiblingsWork } from "../../authorship/siblings.js"
import type { Git } from "../../git/run.js"
import { withGitChanges } from "../../git/state/changes.js"
import { readRepository } from "../../git/state/stamp.js"
import { inSlices, onStore, type Pace } from "../../service/attempt.js"
import { type Comparison, compareTrees, shownPath } from "../../snapshot/compare.js"
import { bytePath, fsPath, nameOf, readablePath, statOf } from "../../snapshot/paths.js"
import { scanTree, type Walk } from "../../snapshot/scan.js"
import { type Entry, isLeaf, type Tree } from "../../snapshot/tree.js"
import { secretsOf } from "../../steps/secrets.js"
import type { GitState, RepositoryPlace } from "../../store/format.js"
import { disown } from "../../store/ledger.js"
import { type Overlapped, withOverlap } from "./overlap.js"
import { type Step, unchangedIn, walkOf } from "../step.js"

export interface RepositoryStates {
  readonly place: RepositoryPlace
  readonly git: Git
  readonly before: GitState
  readonly after: GitState
}

export interface Observed extends Omit<Comparison, "differences" | "newRepositories"> {
  readonly differences: ReadonlyArray<Overlapped>
  /** It is a failure if git could not be asked. The files can be put back all the same. */
  readonly repositories: Exit.Exit<ReadonlyArray<RepositoryStates>, Unjudged>
}

const holdsJudgedFiles = (entry: Entry | undefined): boolean =>
  entry?.children
    ? [...entry.children.values()].some(holdsJudgedFiles)
    : entry?.zone === "project" || entry?.zone === "guarded"

const compareAll = async (step: Step, unchanged: Walk["unchanged"], pace: Pace): Promise<Comparison> => {
  const { plan, coverage, pack, stored } = step
  const compareArea = async ({ area, top }: Tree): Promise<Comparison> =>
    compareTrees(
      area,
      top,
      await scanTree({ ...walkOf(area, { plan, extent: stored.extent, coverage, pack }), unchanged }, top, pace),
      pack
    )

  const parts: Array<Comparison> = []
  for (const tree of step.trees) {
    if (tree.area.role === "root" || existsSync(fsPath(tree.area.folder))) parts.push(await compareArea(tree))
  }
  const [inRoot] = parts as [Comparison]
  for (const path of inRoot.newRepositories) {
    const area = { role: "hooks", folder: `${step.trees[0]!.area.folder}/${path}`, shownAs: path } as const
    if (step.trees.some((tree) => tree.area.folder === area.folder)) continue
    const made = await compareArea({ area, top: undefined })
    // What every `git init` puts there is no change.
    const hooks = made.differences.filter(
      ({ path, after }) => path.startsWith("hooks/") && isLeaf(after) && !nameOf(path).includes(".")
    )
    parts.push({ ...made, differences: hooks })
  }
  // Someone else's folder, such as a database's volume, matters only if it hides what is judged.
  const matters = (hidden: Comparison["concealed"][number]): boolean =>
    holdsJudgedFiles(hidden.before) ||
    (hidden.after.zone !== "disposable" &&
      coverage.isGuarded(readablePath(shownPath(hidden)) + (hidden.after.kind === "folder" ? "/" : "")))
  return {
    ...inRoot,
    differences: parts.flatMap(({ differences }) => differences),
    concealed: parts.flatMap(({ concealed }) => concealed).filter(matters)
  }
}

/** Version 1 of the store knew only `HEAD`, the branches and the stash, so the rest is taken to be as it is now. */
const completed = (stored: GitState, now: GitState): GitState => {
  const { head, stashes } = stored
  const others = Object.entries(now.refs).filter(([name]) => !name.startsWith("refs/heads/"))
  return { ...now, head, stashes, refs: { ...Object.fromEntries(others), ...stored.refs }, staged: {} }
}

/**
 * Leaves out what happened in git before the action began. Any change to `HEAD`, its branch or the index creates a lock
 * file, so the git folder's time dates it.
 */
const withoutEarlierWork = ({ place, before, after }: RepositoryStates, actedSince: number): GitState => {
  const changedAt = ["", "/reftable"].map((name) => statOf(bytePath(place.gitFolder + name))?.ctimeMs ?? 0)
  if (Math.max(...changedAt) >= actedSince) return before
  const refs = { ...before.refs, ...(after.head in after.refs && { [after.head]: after.refs[after.head]! }) }
  return { ...after, refs, settings: before.settings, stashes: before.stashes, fetched: before.fetched }
}

export interface Observing {
  readonly gitOf: (place: RepositoryPlace) => Git
  /** The action began no earlier than this. What changed between the checkpoint and then is a person's work. */
  readonly actedSince?: number | undefined
}

export const observe = (step: Step, { gitOf, actedSince = 0 }: Observing): Effect.Effect<Observed, Unjudged> =>
  Effect.gen(function* () {
    const { plan, stored } = step
    const present = stored.repositories.filter(({ place }) => existsSync(`${place.gitFolder}/HEAD`))
    const readStates = Effect.forEach(present, (earlier) => {
      const [{ place, state }, git] = [earlier, gitOf(earlier.place)]
      return Effect.flatMap(readRepository(git, place, plan.base, earlier), ({ state: after }) =>
        Effect.map(
          withoutSiblingsWork(stored.isVersion1 ? completed(state, after) : state, after, step.gitDeadline),
          (before) => ({ place, git, before, after })
        )
      )
    })
    const compareFiles = Effect.flatMap(unchangedIn(step, stored.stamps), (unchanged) =>
      inSlices("cannot tell what changed", (pace) => compareAll(step, unchanged, pace))
    )
    const secrets = yield* secretsOf(plan.root)
    const findSecrets = Effect.sync(() => secrets.forModel())
    // While the files are scanned, git answers, and the secret files are found that the judge will need.
    const [states, comparison] = yield* Effect.all([Effect.exit(readStates), compareFiles, findSecrets], {
      concurrency: "unbounded"
    })
    const since = actedSince > Date.parse(stored.startedAt) ? actedSince : 0
    const own = comparison.differences.filter(({ changedBy }) => changedBy >= since)
    const { differences, git, recreated } = yield* onStore(() => withOverlap(step, own))
    if (differences.some(({ before, path }) => !before && secrets.isSecretFile(readablePath(path)))) secrets.refresh()
    yield* onStore(() => disown(step.home, recreated))
    const repositories = Exit.map(states, (all) =>
      all.map((each) => {
        const others = git.filter(({ place }) => place.gitFolder === each.place.gitFolder)
        const before = since === 0 ? each.before : withoutEarlierWork(each, since)
        return { ...each, before: others.length === 0 ? before : withGitChanges(before, others) }
      })
    )
    return { ...comparison, differences, repositories }
  })
