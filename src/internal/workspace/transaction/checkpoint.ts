// Takes a checkpoint, which only reads the project. Call it with the store's lock held.
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { Unjudged } from "../../../Verdict.js"
import { findOnPath } from "../../pdks/executables.js"
import { readingGit } from "../git/state/access.js"
import { repositoryAround } from "../git/state/place.js"
import { currentSettings, readRepository } from "../git/state/stamp.js"
import { explained, onFiles, onStore } from "../service/attempt.js"
import { StampsComparer } from "../snapshot/comparer.js"
import { loadTrees, storeTree, type Tree } from "../snapshot/tree.js"
import type { Planned } from "../steps/plan.js"
import type { Rules } from "../steps/rules.js"
import { discardCache, newPackName, readCache, sweepPacks, writeCache } from "../store/cache.js"
import { type RepositoryPlace, type StoredCheckpoint, storeVersion } from "../store/format.js"
import { historyEnd } from "../store/history.js"
import { openLogs } from "../store/openLogs.js"
import { type OpenFile, writeOpen } from "../store/openSteps.js"
import type { Slot } from "../store/pack.js"
import { extentOf } from "./extent.js"
import { noEarlier, saveTrees } from "./saveTrees.js"
import { coverageUnder, scopedPack, type Step } from "./step.js"

export interface Checkpointing {
  readonly rules: Rules
  readonly file: OpenFile
  readonly families?: StoredCheckpoint["families"]
  readonly onProgress?: ((files: number) => void) | undefined
}

/** What was half saved would only fill the disk, and a damaged listing would fail the next checkpoint too. */
const tidyUpAfter = ({ kind }: Unjudged, home: string): void => {
  if (kind === "InvalidOutput") discardCache(home)
  sweepPacks(home, readCache(home, Infinity)?.pack)
}

export const takeCheckpoint = (
  planned: Planned,
  { rules, file, families, onProgress }: Checkpointing
): Effect.Effect<Step, Unjudged, Scope.Scope> =>
  Effect.gen(function* () {
    const { plan, home, gitDeadline } = planned
    const startedAt = new Date(yield* Clock.currentTimeMillis).toISOString()
    const [end, cache] = yield* onStore(() => [historyEnd(home), readCache(home, plan.maxStoreBytes)] as const)
    if (cache?.stamps) (yield* StampsComparer).prepare(cache.stamps as ReadonlyArray<Slot>)
    const packName = cache?.pack ?? (yield* onStore(() => newPackName(home)))
    yield* onStore(() => sweepPacks(home, packName))
    const pack = yield* scopedPack(`${home}/${packName}`, "a+")

    const trees = yield* Effect.orElseSucceed(
      onStore(() => loadTrees(pack, cache?.trees ?? [])),
      () => []
    )

    const hasGit = findOnPath("git") !== undefined
    const around = yield* onFiles("cannot read the repository", () =>
      hasGit ? repositoryAround(plan.root) : undefined
    )
    const earlierAt = ({ gitFolder }: RepositoryPlace) =>
      cache?.repositories.find((each) => each.place.gitFolder === gitFolder)
    const own = around && (yield* currentSettings(readingGit(around, gitDeadline), around, earlierAt(around)))
    const logs = yield* openLogs
    const base = yield* onFiles("cannot read the project", () =>
      extentOf(plan, rules, logs, own && { place: around, settings: own.settings })
    )
    const stateOf = (place: RepositoryPlace) =>
      readRepository(
        readingGit(place, gitDeadline),
        place,
        plan.base,
        earlierAt(place),
        place === around ? own : undefined
      )
    // Git answers while the files are scanned.
    const [ownState, { next, extent, places, links }] = yield* Effect.all(
      [
        around ? stateOf(around) : Effect.succeed(undefined),
        saveTrees(
          { ...planned, rules, pack, around, hasGit, onProgress },
          base,
          cache ? { ...cache, trees } : noEarlier
        )
      ],
      { concurrency: "unbounded" }
    )
    const repositories = yield* Effect.forEach(places, (place) =>
      place === around ? Effect.succeed(ownState!) : stateOf(place)
    )

    return yield* onStore(() => {
      const isSame = (tree: Tree, index: number): boolean =>
        tree.top === trees[index]?.top && tree.area.folder === trees[index]?.area.folder
      const storedTrees = next.trees.map((tree, index) =>
        cache && isSame(tree, index) ? cache.trees[index]! : storeTree(pack, tree)
      )
      const [packStamp, firstPackSize] = [pack.stamp(), cache?.firstPackSize ?? pack.size()]
      writeCache(home, {
        ...next,
        version: storeVersion,
        pack: packName,
        packStamp,
        firstPackSize,
        repositories,
        trees: storedTrees
      })

      const ruleFiles = Object.fromEntries(
        [...rules.files].map(([name, bytes]) => [name, bytes?.toString("base64") ?? null])
      )
      const stored: StoredCheckpoint = {
        version: storeVersion,
        plan,
        startedAt,
        pack: packName,
        historyEnd: end,
        ruleFiles,
        layerName: rules.layerName,
        extent,
        trees: storedTrees,
        stamps: next.stamps,
        repositories,
        links,
        families
      }
      writeOpen(home, file, stored)
      return { ...planned, file, stored, rules, coverage: coverageUnder(rules, extent), pack, trees: next.trees }
    })
  }).pipe(
    Effect.tapError((error) => Effect.ignore(onStore(() => tidyUpAfter(error, planned.home)))),
    Effect.mapError(explained("no checkpoint could be taken, so nothing was run")),
    Effect.withSpan("Transaction.checkpoint")
  )
