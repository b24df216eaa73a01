// A command's step between its checkpoint and its verdict, and how it is stored so that another process can settle it.
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { Unjudged } from "../../../Verdict.js"
import { explained, inSlices, onFiles } from "../service/attempt.js"
import { StampsComparer } from "../snapshot/comparer.js"
import { type Coverage, coverageOf } from "../snapshot/coverage.js"
import { ignoresAbove } from "../snapshot/ignores.js"
import { bytePath, joined, readablePath } from "../snapshot/paths.js"
import type { Walk } from "../snapshot/scan.js"
import { loadTrees, type Tree } from "../snapshot/tree.js"
import { defaultGitDeadline, largestFileBytes, type Planned } from "../steps/plan.js"
import { type Rules, rulesFrom, sharedConfigs } from "../steps/rules.js"
import { type Area, decodeStored, type Extent, type Plan, StoredCheckpoint } from "../store/format.js"
import { type OpenFile, pathOfOpen, readOpen } from "../store/openSteps.js"
import { openPack, type Pack, type Slot } from "../store/pack.js"

export interface Step extends Planned {
  readonly file: OpenFile
  readonly stored: StoredCheckpoint
  readonly rules: Rules
  readonly coverage: Coverage
  readonly pack: Pack
  /** The root's tree comes first. */
  readonly trees: ReadonlyArray<Tree>
}

// These files mark a merge, rebase or bisection that is under way. They are put back with the refs, and not judged.
const operationFiles =
  /^(MERGE_(HEAD|MSG|MODE|RR)|SQUASH_MSG|rebase-(merge|apply)|sequencer|BISECT_(START|LOG|TERMS|NAMES|FIRST_PARENT))$/

export const coverageUnder = ({ config }: Rules, { named, doomed = [] }: Extent): Coverage =>
  coverageOf(config, named.map(readablePath), doomed.map(readablePath))

export const walkOf = (
  area: Area,
  { plan, extent, coverage, pack }: { plan: Plan; extent: Extent; coverage: Coverage; pack: Pack }
): Walk => {
  const isGuarded = (name: string): boolean => coverage.isReadOnly(readablePath(joined(area.shownAs, name)))
  const only = {
    root: undefined,
    hooks: (name: string) => name === "hooks" || (["config", "info"].includes(name) && isGuarded(name)),
    gitState: (name: string) => operationFiles.test(name)
  }
  const isRoot = area.role === "root"
  return {
    folder: area.folder,
    only: only[area.role],
    ignores: isRoot ? () => ignoresAbove(extent.ignoreFiles) : undefined,
    coverage,
    exempt: new Set(isRoot ? extent.exempt : []),
    pack,
    isCheckpoint: false,
    trustsEarlier: true,
    maxFileBytes: plan.maxFileBytes,
    maxGuardedBytes: largestFileBytes
  }
}

/** Stamps only save time, so those that cannot be read show no folder to be unchanged. */
export const unchangedIn = (
  { plan, pack }: Pick<Step, "plan" | "pack">,
  slots: StoredCheckpoint["stamps"]
): Effect.Effect<ReadonlySet<number> | undefined> =>
  Effect.flatMap(StampsComparer, ({ unchanged }) =>
    inSlices(
      "cannot use the store",
      async (pace) => slots && unchanged(bytePath(plan.root), pack, slots as ReadonlyArray<Slot>, pace)
    )
  ).pipe(Effect.orElseSucceed(() => undefined))

export const scopedPack = (file: string, flags: "r" | "a+"): Effect.Effect<Pack, Unjudged, Scope.Scope> =>
  Effect.acquireRelease(
    onFiles("cannot use the store", () => openPack(file, flags)),
    (pack) => Effect.sync(pack.close)
  )

export const readCheckpoint = (home: string, file: OpenFile): StoredCheckpoint | undefined => {
  const text = readOpen(home, file)
  return text === undefined ? undefined : decodeStored(StoredCheckpoint, pathOfOpen(home, file), text)
}

const unreadable = "the checkpoint of an unfinished step cannot be read"

/** Opens a step that another process began. Gives `undefined` if it has been settled meanwhile. */
export const resumeStep = (home: string, file: OpenFile): Effect.Effect<Step | undefined, Unjudged, Scope.Scope> =>
  Effect.gen(function* () {
    const stored = yield* onFiles(unreadable, () => readCheckpoint(home, file))
    if (stored === undefined) return undefined
    const files = Object.entries(stored.ruleFiles).map(
      ([name, text]) => [name, text === null ? undefined : Buffer.from(text, "base64")] as const
    )
    const { parse } = yield* sharedConfigs
    const rules = yield* onFiles(unreadable, () => rulesFrom(new Map(files), stored.layerName, parse))
    const pack = yield* Effect.mapError(scopedPack(`${home}/${stored.pack}`, "r"), explained(unreadable))
    const trees = yield* onFiles(unreadable, () => loadTrees(pack, stored.trees))
    const coverage = coverageUnder(rules, stored.extent)
    return { plan: stored.plan, home, gitDeadline: defaultGitDeadline, file, stored, rules, coverage, pack, trees }
  })
