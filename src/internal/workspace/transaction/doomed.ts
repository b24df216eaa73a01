// A checkpoint leaves out large files and large ignored folders. If a command's text shows that it will delete some of
// them, they are saved after all, so that the deletion can be taken back.
import { readdirSync } from "node:fs"
import { posix } from "node:path"
import { isDependencyFolder, isMadeAgain } from "../../core/disposable.js"
import { shareForDeletions, shareForStep } from "../../core/limits.js"
import { ignoredFoldersAt } from "../../engine/commands/irreversible/ignored.js"
import { writesOf } from "../../engine/commands/plainWrites.js"
import type { Program } from "../../engine/commands/program.js"
import { unlessUnreadable } from "../../engine/runtime/files.js"
import { realPlace } from "../service/files.js"
import { bytePath, fsPath, nameOf, parentOf, readablePath, statOf, staysInside } from "../snapshot/paths.js"
import { fitsIn } from "../snapshot/zones.js"
import type { PlacedCommand } from "../steps/commands.js"
import { programsOf } from "../steps/worktrees.js"
import type { Plan } from "../store/format.js"

const mostEntries = 50_000

const deletedBy = (root: string, programs: ReadonlyArray<Program>): Array<string> => {
  const paths = programs
    .flatMap(writesOf)
    .filter(({ effect }) => effect === "delete")
    .map(({ path }) => bytePath(posix.relative(root, `${realPlace(posix.dirname(path))}/${posix.basename(path)}`)))
    .filter((path) => staysInside(path) && !path.split("/").some(isDependencyFolder))
  return [...new Set(paths)]
}

/** Whether the path is missing, or a tool can make it or a folder above it again. */
const isExpendable = (root: string, path: string): boolean => {
  const stats = unlessUnreadable(() => statOf(`${bytePath(root)}/${path}`))
  const isInOutput = parentOf(path)
    .split("/")
    .some((name) => isMadeAgain(name, true))
  return stats === undefined || isInOutput || isMadeAgain(nameOf(path), stats.isDirectory())
}

/** Finds the large files and ignored folders at these paths, and the size of the rest, which every checkpoint saves. */
const sortOut = ({ root, maxFileBytes }: Plan, tops: ReadonlyArray<string>) => {
  // One search serves all the paths in a folder, since a wildcard can name thousands.
  const ignored = new Set(
    [...new Set(tops.map(parentOf))]
      .flatMap((folder) => ignoredFoldersAt(root, posix.join(root, readablePath(folder))))
      .map((folder) => bytePath(posix.relative(root, folder)))
  )
  const isIgnored = (path: string): boolean => path !== "" && (ignored.has(path) || isIgnored(parentOf(path)))
  const [paths, leftOut] = [[...tops], [] as Array<string>]
  let ordinaryBytes = 0
  for (const path of paths) {
    const onDisk = `${bytePath(root)}/${path}`
    const stats = unlessUnreadable(() => statOf(onDisk))
    if (stats === undefined || nameOf(path) === ".git" || isMadeAgain(nameOf(path), stats.isDirectory())) continue
    if (isIgnored(path) || (stats.isFile() && stats.size > maxFileBytes)) leftOut.push(path)
    else if (!stats.isDirectory()) ordinaryBytes += stats.size
    else
      for (const name of unlessUnreadable(() => readdirSync(fsPath(onDisk), "latin1")) ?? [])
        paths.push(`${path}/${name}`)
  }
  return { leftOut, ordinaryBytes }
}

/** The paths are in the root, in bytes. */
export interface Doomed {
  /** What the checkpoint must save as well. */
  readonly doomed: ReadonlyArray<string>
  /** What would take too much of the store, and so would be lost. */
  readonly unsaved: ReadonlyArray<string>
}

export const doomedBy = (plan: Plan, commands: ReadonlyArray<PlacedCommand>): Doomed => {
  const { root, maxStoreBytes } = plan
  const fits = (paths: ReadonlyArray<string>, bytes: number): boolean =>
    fitsIn(
      paths.map((path) => `${bytePath(root)}/${path}`),
      { entries: mostEntries, bytes, maxFileBytes: Infinity }
    )
  const programs = commands.flatMap(programsOf)
  const all = deletedBy(root, programs)
  if (fits(all, maxStoreBytes * shareForDeletions)) return { doomed: all, unsaved: [] }

  // A file that is moved is not lost, and `git rm` deletes only what git has.
  const destroying = programs.filter(({ name }) => name !== "mv" && name !== "git")
  const destroyed = deletedBy(root, destroying).filter((path) => !isExpendable(root, path))
  const { leftOut, ordinaryBytes } = sortOut(plan, destroyed)
  const room = Math.min(maxStoreBytes * shareForDeletions, maxStoreBytes * shareForStep - ordinaryBytes)
  return room >= 0 && fits(leftOut, room) ? { doomed: leftOut, unsaved: [] } : { doomed: [], unsaved: destroyed }
}
