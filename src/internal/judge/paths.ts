// Paths are compared as text: nothing here reads the disk or follows a link.
import { posix } from "node:path"
import { isString } from "../engine/values.js"

export type Segments = ReadonlyArray<string>

export const withoutLeadingDots = (path: string): string => {
  let start = 0
  while (path.startsWith("./", start)) start += 2
  return path.slice(start)
}

export const segmentsOf = (path: string): Segments => withoutLeadingDots(path).split("/").filter(Boolean)

/** Folds `.` and `..`. A `..` with nothing to cancel stays, unless the path is `rooted`. */
export const fold = (segments: Segments, rooted = false): Segments => {
  const folded: Array<string> = []
  for (const segment of segments) {
    if (segment === "..") {
      if (folded.length > 0 && folded.at(-1) !== "..") folded.pop()
      else if (!rooted) folded.push(segment)
    } else if (segment !== ".") folded.push(segment)
  }
  return folded
}

export const namesSomething = (path: string): boolean => segmentsOf(path).some((segment) => segment !== ".")

export const basename = (path: string): string => path.slice(path.lastIndexOf("/") + 1)

/** The root-relative form of a path that lies strictly inside the root. */
export const relativise = (root: string, path: string): string | undefined => {
  const relative = path.startsWith("/") ? posix.relative(root, path) : posix.normalize(path)
  return /^(\.\/?)?$|^\.\.(\/|$)/.test(relative) ? undefined : relative
}

/** The parts of a text that could each be a path. */
export const piecesOf = (text: string): Array<string> => text.match(/[^\s=,()`]+/g) ?? []

/** Every string value in a JSON value, at any depth. */
export const stringsIn = (value: unknown): Array<string> => {
  const values = [value]
  for (const next of values) {
    if (typeof next === "object" && next !== null) for (const inner of Object.values(next)) values.push(inner)
  }
  return values.filter(isString)
}
