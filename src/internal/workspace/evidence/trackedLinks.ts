// Finds the tracked links that lead to a file. Git's index lists them all, so no folder has to be searched.
import { existsSync, readlinkSync, realpathSync, type Stats } from "node:fs"
import { posix } from "node:path"
import { isOlderThanATick, statsOf, stillHolds } from "../../engine/judge/survey.js"
import { unlessUnreadable } from "../../engine/runtime/files.js"
import { caseless, isAtOrBelow } from "../../engine/runtime/paths.js"
import { pathsInIndex } from "../git/indexFile.js"
import { repositoryAround, repositoryAt } from "../git/state/place.js"
import type { RepositoryPlace } from "../store/format.js"

const [linkMode, submoduleMode] = [0o120000, 0o160000]

/** The caseless target of a link that passes through no other link. */
const plainTargetOf = (link: string): string | undefined =>
  unlessUnreadable(() => {
    const target = posix.resolve(posix.dirname(link), readlinkSync(link))
    return target === realpathSync.native(link) ? caseless(target) : undefined
  })

const readLinks = (root: string, matters: (link: string) => boolean) => {
  const [indexes, readAt] = [[] as Array<{ path: string; stats: Stats | undefined }>, Date.now()]
  const linksOf = (place: RepositoryPlace | undefined, top: string): Array<string> => {
    const path = `${place?.gitFolder ?? `${top}/.git`}/index`
    indexes.push({ path, stats: statsOf(path) })
    if (place === undefined) return []
    const submodules = existsSync(`${place.top}/.gitmodules`) ? pathsInIndex(place, submoduleMode) : []
    return [...pathsInIndex(place, linkMode), ...submodules.flatMap((folder) => linksOf(repositoryAt(folder), folder))]
  }
  const links = linksOf(repositoryAround(root), root)
    .filter((path) => path.startsWith(`${root}/`))
    .map((path) => path.slice(root.length + 1))
    .filter(matters)
    .map((link) => ({ link, target: plainTargetOf(`${root}/${link}`) }))
  const isSettled = indexes.every(({ stats }) => stats === undefined || isOlderThanATick(stats, readAt))
  return { links, isCurrent: () => isSettled && indexes.every(stillHolds) }
}

/**
 * The returned function lists the tracked links that matter and may lead to one of these paths. The links are read
 * again only when an index has changed. Submodules are covered too.
 */
export const trackedLinks = (
  root: string,
  matters: (link: string) => boolean
): ((paths: ReadonlyArray<string>) => Array<string>) => {
  let known: ReturnType<typeof readLinks> | undefined
  return (paths) => {
    if (!known?.isCurrent()) known = unlessUnreadable(() => readLinks(root, matters))
    const places = paths.map((path) => caseless(posix.resolve(root, path)))
    return (known?.links ?? [])
      .filter(({ target }) => target === undefined || places.some((place) => isAtOrBelow(place, target)))
      .map(({ link }) => link)
  }
}
