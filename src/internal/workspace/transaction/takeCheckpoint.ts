// Takes a checkpoint, which only reads the tree.
import { realpathSync } from "node:fs"
import { posix } from "node:path"
import { type Cache, type Checkpoint, type Extent, type Plan, walkOf } from "./checkpoint.js"
import { type Coverage, coverageOf, makeDeletionProbe, packagesFolderOf } from "./coverage.js"
import type { Area } from "./differences.js"
import { bytePath, joined, Obstacle, onDisk, parentOf, readablePath } from "./disk.js"
import { noticeFolder } from "./notices.js"
import { type Pack, shortHash } from "./pack.js"
import { readRefs } from "./refs.js"
import * as Repositories from "./repositories.js"
import { loadedConfig, type Rules, telemetryFile } from "./rules.js"
import { scanTree, type Walk } from "./scan.js"
import { realPlace } from "./store.js"
import { type Entry, entryAt, isUnread } from "./tree.js"

const fromRoot = (root: string, path: string): string =>
  bytePath(posix.relative(root, realPlace(posix.resolve(root, path))))

const isInside = (path: string): boolean => path !== "" && !/^\.\.(\/|$)/.test(path)

const areasOf = (root: string, { top, gitFolder, sharedFolder }: Repositories.RepositoryPlace): Array<Area> => {
  const nestedAt = fromRoot(root, top)
  const shownAs = joined(isInside(nestedAt) ? nestedAt : "", ".git")
  return [
    { role: "hooks", folder: bytePath(sharedFolder), shownAs },
    { role: "gitState", folder: bytePath(gitFolder), shownAs }
  ]
}

const trackedIn = async (
  root: string,
  places: ReadonlyArray<Repositories.RepositoryPlace>,
  ignored: ReadonlyArray<string>
) => {
  const paths: Array<string> = []
  for (const place of ignored.length === 0 ? [] : places) {
    const args = ["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"]
    const listed = (await Repositories.askGit(place, args)).toString("latin1").split("\0").filter(Boolean)
    for (const path of listed) paths.push(posix.relative(bytePath(root), `${bytePath(place.top)}/${path}`))
  }
  return paths.filter(isInside)
}

const targetOf = (root: string, link: string): Array<readonly [string, string]> => {
  try {
    const target = posix.relative(bytePath(root), realpathSync.native(onDisk(`${bytePath(root)}/${link}`), "latin1"))
    return isInside(target) ? [[link, target]] : []
  } catch {
    // It leads nowhere.
    return []
  }
}

const ensureSaved = (plan: Plan, coverage: Coverage, unread: ReadonlyArray<readonly [string, Entry]>): void => {
  const forbidsDeleting = makeDeletionProbe(plan.root, plan.configLayer)
  for (const [path, { state }] of unread) {
    const packages = packagesFolderOf(path)
    if (packages !== undefined && !coverage.singlesOut(path, packages)) continue
    if (!coverage.isGuarded(path) && !forbidsDeleting(path)) continue
    const cause = state === "tooLarge" ? `is larger than maxFileBytes (${plan.maxFileBytes})` : "cannot be read"
    throw new Obstacle(state === "tooLarge" ? "TooLarge" : "Spawn", `${readablePath(path)} is guarded, and ${cause}`)
  }
}

/** Scans the root and the git folders that it finds there, saving what is new. */
const scanAll = async (plan: Plan, rules: Rules, extent: Extent, pack: Pack, cache: Cache | undefined) => {
  const { root } = plan
  const coverage = coverageOf(loadedConfig(rules), extent.named)
  const listingKey = shortHash(
    JSON.stringify([extent, [...rules.files.values()].map((bytes) => bytes && shortHash(bytes))])
  )
  const around = Repositories.repositoryAround(root)
  const found = { places: around ? [around] : [], ignored: [] as Array<string>, links: [] as Array<string>, bytes: 0 }
  const unread: Array<readonly [string, Entry]> = []

  const scanArea = async (area: Area): Promise<readonly [Area, Entry | undefined]> => {
    const onEntry: Walk["onEntry"] = (path, entry, isInIgnored) => {
      if (entry.offset >= 0 && (found.bytes += entry.size) > plan.maxStoreBytes) {
        const reason = `the files to save are larger than maxStoreBytes (${plan.maxStoreBytes}); is a folder missing from .gitignore?`
        throw new Obstacle("TooLarge", reason)
      }
      if (isUnread(entry)) unread.push([joined(area.shownAs, path), entry])
      if (area.role !== "root") return
      if (entry.kind === "link" && coverage.isGuarded(path)) found.links.push(path)
      if (entry.isPartial && !isInIgnored) found.ignored.push(path)
      const nested =
        !isInIgnored && path.endsWith("/.git") && Repositories.repositoryAt(`${root}/${readablePath(parentOf(path))}`)
      if (nested) found.places.push(nested)
    }
    const walk = { ...walkOf(area, { plan, extent }, coverage, pack), saveTo: pack, onEntry }
    const earlier = cache?.trees.find(([{ role, folder }]) => role === area.role && folder === area.folder)?.[1]
    return [area, await scanTree({ ...walk, trustsListings: cache?.listingKey === listingKey }, earlier)]
  }

  const trees = [await scanArea({ role: "root", folder: bytePath(root), shownAs: "" })]
  if (trees[0]![1]?.children === undefined) throw new Obstacle("Spawn", `the root ${root} cannot be read`)
  for (const area of found.places.flatMap((place) => areasOf(root, place))) trees.push(await scanArea(area))
  ensureSaved(plan, coverage, unread)
  return { ...found, trees, listingKey }
}

export const takeCheckpoint = async (
  plan: Plan,
  rules: Rules,
  pack: Pack,
  earlier: Cache | undefined
): Promise<{ readonly checkpoint: Checkpoint; readonly cache: Cache; readonly bytes: number }> => {
  const { root } = plan
  const hasGit = Repositories.isGitInstalled()
  const around = hasGit ? Repositories.repositoryAround(root) : undefined
  const [settings, rootRefs] = around
    ? await Promise.all([Repositories.readGitSettings(around, root), readRefs(around)])
    : []
  const inside = (paths: ReadonlyArray<string>): Array<string> =>
    paths.map((path) => fromRoot(root, path)).filter(isInside)
  const exempt = [".polydeukes", ...inside([telemetryFile(root, rules, plan.telemetryPath), noticeFolder()])]
  const included = plan.include.some((path) => fromRoot(root, path) === "")
    ? undefined
    : inside(plan.include.concat(settings?.hooksFolder ?? []))

  // A scan shows which tracked files and link targets lie in ignored folders. Seldom are they not those of last time.
  for (let cache = earlier; ;) {
    const extra = [...(cache?.tracked.paths ?? []), ...(cache?.linked ?? [])]
    const extent = {
      hasGit: hasGit && included !== undefined,
      ignoreFiles: included && settings?.ignoreFiles,
      named: [...(included ?? []), ...extra],
      exempt
    }
    const { trees, places, ignored, links, bytes, listingKey } = await scanAll(plan, rules, extent, pack, cache)
    const key = shortHash(JSON.stringify([ignored, trees.slice(1).map(([, top]) => entryAt(top, "index")?.content)]))
    const paths = key === cache?.tracked.key ? cache.tracked.paths : await trackedIn(root, places, ignored)
    const aliases = links.flatMap((link) => targetOf(root, link))
    const linked = aliases.map(([, target]) => target)
    const known = new Set(extra)
    const isComplete = [...paths, ...linked].every((path) => known.has(path))
    if (!isComplete) {
      cache = { trees, listingKey, tracked: { key, paths: [...new Set([...extra, ...paths])] }, linked }
      continue
    }
    const repositories: Array<Checkpoint["repositories"][number]> = []
    for (const place of hasGit ? places : []) {
      repositories.push([place, place.top === around?.top ? rootRefs! : await readRefs(place)])
    }
    const checkpoint = { plan, rules, extent, trees, repositories, aliases }
    return { checkpoint, cache: { trees, listingKey, tracked: { key, paths }, linked }, bytes }
  }
}
