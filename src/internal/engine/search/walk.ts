import { type Dirent, readdirSync, realpathSync, statSync } from "node:fs"
import { isAbsolute, join, relative, sep } from "node:path"
import { errorCode, fail, orFault } from "../../core/fault.js"
import type { Run } from "../runtime/run.js"
import type { Include, Selection } from "./glob.js"

/** All that reading the memory needs of a run. */
export type Reading = Pick<Run, "root" | "deadline">

interface Visit {
  /** Relative to the root and ending in a slash; empty for the root itself. */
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
    // A base that is not there holds no documents. Any other failure might hide some.
    if (errorCode(error) === "ENOENT" || errorCode(error) === "ENOTDIR") return false
    return fail(cannotRead(directory) + (error as Error).message)
  }
}

/** Whether the folder in which a glob starts is there, inside the root. */
export const hasBase = (root: string, { base }: Include): boolean =>
  base.length === 0 ||
  // No root-relative path has such a segment.
  (!base.some((name) => name === "" || name === "." || name === "..") && isDirectoryInRoot(root, `${base.join("/")}/`))

const startingPoints = (root: string, include: ReadonlyArray<Include>): Array<Visit> => {
  const byBase = new Map<string, Array<Include>>()
  for (const glob of include.filter((glob) => hasBase(root, glob))) {
    const directory = glob.base.map((name) => `${name}/`).join("")
    byBase.set(directory, [...(byBase.get(directory) ?? []), glob])
  }
  return [...byBase].map(([directory, globs]) => ({ directory, globs }))
}

const visibleEntries = ({ root, deadline }: Reading, directory: string): Array<Dirent> => {
  deadline.check()
  const entries = orFault(cannotRead(directory), () => readdirSync(join(root, directory), { withFileTypes: true }))
  return entries.filter(({ name }) => !name.startsWith("."))
}

/** The documents' root-relative paths, sorted. */
export const findDocuments = (run: Reading, { include, exclude }: Selection): Array<string> => {
  const isExcluded = (path: string): boolean => exclude.some((glob) => glob.test(path))
  const found = new Set<string>()
  let level = startingPoints(run.root, include)
  // Level by level, so that one bounded call, free of I/O, does all the glob matching of a depth.
  for (let depth = 0; level.length > 0; depth++) {
    const listings = level.map((visit) => ({ ...visit, entries: visibleEntries(run, visit.directory) }))
    level = run.deadline.bound(() => {
      const next: Array<Visit> = []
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
