import { type Dirent, readdirSync, realpathSync, statSync } from "node:fs"
import { isAbsolute, join, relative, sep } from "node:path"
import { errorCode, fail } from "../../core/fault.js"
import type { Run } from "../runtime/run.js"
import type { Include, DocumentGlobs } from "./glob.js"

/** The parts of a `Run` that are needed to read the memory. */
export type MemoryAccess = Pick<Run, "root" | "deadline"> & {
  /** Called for each folder that is skipped because permission to list it was denied. */
  readonly onClosed?: (directory: string) => void
}

interface FolderToList {
  /** The directory, relative to the root and with a final slash. It is empty for the root itself. */
  readonly directory: string
  readonly globs: ReadonlyArray<Include>
}

const cannotRead = (directory: string): string => `cannot read ${directory.slice(0, -1) || "."}: `

const isDirectoryInRoot = (root: string, directory: string): boolean => {
  try {
    const target = realpathSync(join(root, directory))
    const path = relative(root, target)
    return path.split(sep)[0] !== ".." && !isAbsolute(path) && statSync(target).isDirectory()
  } catch (error) {
    // A missing base simply has no documents. Any other failure could hide documents, so it is reported.
    if (errorCode(error) === "ENOENT" || errorCode(error) === "ENOTDIR") return false
    return fail(cannotRead(directory) + (error as Error).message)
  }
}

/** Whether the folder in which the glob starts exists inside the root. */
export const hasBase = (root: string, { base }: Include): boolean =>
  base.length === 0 ||
  // No root-relative path has an empty, `.` or `..` segment, so a base with one can match nothing.
  (!base.some((name) => name === "" || name === "." || name === "..") && isDirectoryInRoot(root, `${base.join("/")}/`))

const startingPoints = (root: string, include: ReadonlyArray<Include>): Array<FolderToList> => {
  const byBase = new Map<string, Array<Include>>()
  for (const glob of include.filter((glob) => hasBase(root, glob))) {
    const directory = glob.base.map((name) => `${name}/`).join("")
    byBase.set(directory, [...(byBase.get(directory) ?? []), glob])
  }
  return [...byBase].map(([directory, globs]) => ({ directory, globs }))
}

const visibleEntries = (
  { root, deadline, onClosed }: MemoryAccess,
  directory: string,
  depth: number
): Array<Dirent> => {
  deadline.check()
  try {
    return readdirSync(join(root, directory), { withFileTypes: true }).filter(({ name }) => !name.startsWith("."))
  } catch (error) {
    // A folder that belongs to someone else, such as a database's volume, has no notes and is skipped. But the folder
    // in which a glob starts is meant to have notes, so failing to list it is reported.
    if (depth === 0 || errorCode(error) !== "EACCES") return fail(cannotRead(directory) + (error as Error).message)
    onClosed?.(directory)
    return []
  }
}

/** Returns the root-relative paths of the documents, sorted. */
export const findDocuments = (run: MemoryAccess, { include, exclude }: DocumentGlobs): Array<string> => {
  const isExcluded = (path: string): boolean => exclude.some((glob) => glob.test(path))
  const found = new Set<string>()
  let level = startingPoints(run.root, include)
  // The walk goes level by level. All glob matching for one level can then run in one `bound` call, which must do no
  // I/O.
  for (let depth = 0; level.length > 0; depth++) {
    const listings = level.map((visit) => ({ ...visit, entries: visibleEntries(run, visit.directory, depth) }))
    level = run.deadline.bound(() => {
      const next: Array<FolderToList> = []
      for (const { directory, globs, entries } of listings) {
        for (const entry of entries) {
          const path = directory + entry.name
          if (entry.isDirectory()) {
            const entering = globs.filter((glob) => glob.enters(entry.name, depth))
            if (entering.length > 0 && !isExcluded(path)) next.push({ directory: `${path}/`, globs: entering })
          } else if (entry.isFile() && path.endsWith(".md")) {
            if (globs.some((glob) => glob.path.test(path)) && !isExcluded(path)) found.add(path)
          }
        }
      }
      return next
    })
  }
  return [...found].sort()
}
