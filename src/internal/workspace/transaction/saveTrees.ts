// The scan of a checkpoint. It covers the root and the git folders that it finds there, and saves what is new.
import * as Effect from "effect/Effect"
import { Unjudged } from "../../../Verdict.js"
import { repositoryAt } from "../git/state/place.js"
import { inSlices, type Pace } from "../service/attempt.js"
import { type Located, shownPath } from "../snapshot/compare.js"
import { bytePath, joined, readablePath, statOf } from "../snapshot/paths.js"
import { scanTree, type Walk } from "../snapshot/scan.js"
import { saveStamps } from "../snapshot/stamps.js"
import type { Tree } from "../snapshot/tree.js"
import type { Planned } from "../steps/plan.js"
import { rootArea } from "../steps/restore.js"
import type { Rules } from "../steps/rules.js"
import type { Area, Extent, RepositoryPlace, StoredCache, StoredCheckpoint } from "../store/format.js"
import { type Pack, shortHash, stampOf } from "../store/pack.js"
import { areasOf, targetsOf, trackedAmong } from "./extent.js"
import { coverageUnder, unchangedIn, walkOf } from "./step.js"

interface Scanning extends Planned {
  readonly rules: Rules
  readonly pack: Pack
  readonly around: RepositoryPlace | undefined
  readonly hasGit: boolean
  readonly onProgress: ((files: number) => void) | undefined
}

/** What one scan leaves for the next. */
interface Earlier extends Omit<
  StoredCache,
  "version" | "pack" | "packStamp" | "firstPackSize" | "repositories" | "trees"
> {
  readonly trees: ReadonlyArray<Tree>
}

export const noEarlier: Earlier = {
  trees: [],
  extentKey: "",
  named: [],
  doomed: [],
  exempt: [],
  trackedKey: "",
  tracked: [],
  linked: [],
  ignored: [],
  leftOut: 0
}

/** New stamps are saved once a scan has had to walk this many more entries than it would with them. */
const mostNeedlessEntries = 2000

/** Each folder is compared with each disputed path, so past this many it is quicker to trust nothing. */
const mostDisputed = 50

const inOnlyOne = (a: ReadonlyArray<string>, b: ReadonlyArray<string>): Array<string> => {
  const [inA, inB] = [new Set(a), new Set(b)]
  return [...a, ...b].filter((path) => inA.has(path) !== inB.has(path))
}

const scanAll = async (
  scanning: Scanning,
  extent: Extent,
  earlier: Earlier,
  unchanged: Walk["unchanged"],
  pace: Pace
) => {
  const { plan, rules, pack, around, hasGit, onProgress } = scanning
  const coverage = coverageUnder(rules, extent)
  const extentKey = shortHash(
    JSON.stringify([
      extent.ignoreFiles,
      plan.maxFileBytes,
      plan.maxStoreBytes,
      [...rules.files.values()].map((bytes) => bytes && shortHash(bytes))
    ])
  )
  const { named, doomed = [], exempt } = extent
  const disputed = [
    ...inOnlyOne(named, earlier.named),
    ...inOnlyOne(doomed, earlier.doomed),
    ...inOnlyOne(exempt, earlier.exempt)
  ]
  const trustsEarlier = earlier.extentKey === extentKey && disputed.length <= mostDisputed
  // The scan does not enter unchanged folders, so what was ignored in them is taken from the scan before.
  const found = {
    places: around ? [around] : [],
    ignored: new Set(trustsEarlier ? earlier.ignored : []),
    links: [] as Array<Located>
  }
  let [files, bytes] = [0, 0]

  const onEntry: Walk["onEntry"] = (folder, name, entry, zoneAround) => {
    if (++files % 1000 === 0) onProgress?.(files)
    if (entry.offset >= 0 && (bytes += entry.size) > plan.maxStoreBytes) {
      const reason = `the files to save are larger than maxStoreBytes (${plan.maxStoreBytes}); is a folder missing from .gitignore?`
      throw new Unjudged({ kind: "TooLarge", reason })
    }
    if (entry.zone === "project" && entry.kind !== "link" && entry.state === "settled" && name !== ".git") return
    const path = joined(folder, name)
    const text = readablePath(entry.kind === "folder" ? `${path}/` : path)
    if (
      (entry.state === "unreadable" || entry.state === "tooLarge") &&
      entry.zone !== "ignored" &&
      entry.zone !== "disposable" &&
      coverage.isGuarded(text)
    ) {
      const cause = entry.state === "tooLarge" ? "is larger than the limit of 1 GiB" : "cannot be read"
      throw new Unjudged({
        kind: entry.state === "tooLarge" ? "TooLarge" : "Spawn",
        reason: `${text} is guarded, and ${cause}`
      })
    }
    if (entry.kind === "link" && coverage.leadsToGuarded(text)) found.links.push({ area: rootArea(plan.root), path })
    if (zoneAround !== "project") return
    if (entry.zone !== "project" && entry.zone !== "foreign") found.ignored.add(path)
    const nested = hasGit && name === ".git" && folder !== "" && repositoryAt(`${plan.root}/${readablePath(folder)}`)
    if (nested) found.places.push(nested)
  }

  const scanArea = async (area: Area): Promise<Tree> => {
    const prior = earlier.trees.find((tree) => tree.area.role === area.role && tree.area.folder === area.folder)?.top
    const walk = {
      ...walkOf(area, { plan, extent, coverage, pack }),
      isCheckpoint: true,
      trustsEarlier
    }
    return {
      area,
      top: await scanTree(
        area.role === "root" ? { ...walk, onEntry, unchanged, disputed: trustsEarlier ? disputed : undefined } : walk,
        prior,
        pace
      )
    }
  }
  const trees = [await scanArea(rootArea(plan.root))]
  if (trees[0]!.top?.children === undefined) throw new Error(`the root ${plan.root} cannot be read`)
  for (const area of found.places.flatMap((place) => areasOf(plan.root, place))) trees.push(await scanArea(area))
  for (const { area, top } of trees.filter((tree) => tree.area.role === "hooks")) {
    const hooks = [...(top?.children?.get("hooks")?.children ?? [])].filter(([, { kind }]) => kind === "link")
    const links = hooks.map(([name]) => ({ area, path: `hooks/${name}` }))
    found.links.push(...links.filter((link) => coverage.isReadOnly(readablePath(shownPath(link)))))
  }
  const fresh = files > earlier.leftOut + mostNeedlessEntries ? await saveStamps(pack, trees[0]!.top!, pace) : undefined
  return {
    ...found,
    trees,
    extentKey,
    named,
    doomed,
    exempt,
    stamps: fresh?.slots ?? earlier.stamps,
    leftOut: (fresh ?? earlier).leftOut
  }
}

interface Saved {
  readonly next: Earlier
  readonly extent: Extent
  readonly places: ReadonlyArray<RepositoryPlace>
  readonly links: StoredCheckpoint["links"]
}

/** Only a scan shows which tracked files and link targets lie in ignored folders. If they are new, it is repeated. */
export const saveTrees: (scanning: Scanning, base: Extent, cached: Earlier) => Effect.Effect<Saved, Unjudged> =
  Effect.fnUntraced(function* (scanning, base, cached) {
    for (let earlier = cached; ;) {
      const extent = { ...base, named: [...base.named, ...earlier.tracked, ...earlier.linked] }
      const unchanged = yield* unchangedIn(scanning, earlier.stamps)
      const { places, ignored, links, ...scanned } = yield* inSlices("cannot read the project", (pace) =>
        scanAll(scanning, extent, earlier, unchanged, pace)
      )
      const indexes = places.map(({ gitFolder }) => stampOf(statOf(bytePath(`${gitFolder}/index`))))
      const trackedKey = shortHash(JSON.stringify([[...ignored], indexes]))
      const tracked =
        trackedKey === earlier.trackedKey ? earlier.tracked : yield* trackedAmong(scanning, places, ignored)
      const targets = targetsOf(scanning.plan.root, links)
      const [linked, named] = [targets.map(({ target }) => target), new Set(extent.named)]
      const next = { ...scanned, ignored: [...ignored], trackedKey, tracked, linked }
      if ([...tracked, ...linked].every((path) => named.has(path))) return { next, extent, places, links: targets }
      earlier = { ...next, linked: [...new Set([...earlier.linked, ...linked])] }
    }
  })
