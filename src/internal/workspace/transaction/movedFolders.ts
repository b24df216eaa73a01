// An ignored folder or a git folder is not saved. If the action only moved it, the undo moves it back.
import { mkdirSync, renameSync } from "node:fs"
import { type Difference, isSameFolder } from "./differences.js"
import { joined, onDisk, parentOf, statOf } from "./disk.js"
import type { Observed } from "./observe.js"
import { isBehindRealFolders } from "./rewrite.js"

/** A folder that is back at `path`, and that the action had moved to `movedTo`. */
export interface Returned extends Pick<Difference, "area" | "path"> {
  readonly movedTo: string
}

/** Moves nothing onto something else, or through a link. */
export const moveFolder = (area: Difference["area"], from: string, to: string): boolean => {
  const at = (path: string): string => joined(area.folder, path)
  let existing = parentOf(to)
  while (existing !== "" && statOf(at(existing)) === undefined) existing = parentOf(existing)
  const isSafe = isBehindRealFolders(area, from) && isBehindRealFolders(area, `${existing}/`)
  if (!isSafe || statOf(at(from)) === undefined || statOf(at(to)) !== undefined) return false
  mkdirSync(onDisk(at(parentOf(to))), { recursive: true })
  renameSync(onDisk(at(from)), onDisk(at(to)))
  return true
}

export const returnFolders = ({ differences, uncovered }: Observed, onStart: () => void): Array<Returned> => {
  const gone = uncovered.filter(({ after }) => after === undefined)
  const arrived = gone.length === 0 ? [] : [...differences, ...uncovered]
  return gone.flatMap(({ area, path, before }) => {
    const movedTo = arrived.find((other) => other.area === area && isSameFolder(before, other.after))?.path
    if (movedTo === undefined) return []
    onStart()
    return moveFolder(area, movedTo, path) ? { area, path, movedTo } : []
  })
}
