// Paths are compared as text: nothing here reads the disk or follows a link.
import { isString } from "../../core/values.js"
import { spend } from "./deadline.js"
import { refuseAsTooLarge } from "./tooLarge.js"

export type Segments = ReadonlyArray<string>

export const withoutLeadingDots = (path: string): string => {
  let start = 0
  while (path.startsWith("./", start)) start += 2
  return path.slice(start)
}

const mostSegments = 4_000_000

export const segmentsOf = (path: string): Segments => {
  spend(100 * path.length + 1000)
  const parts = withoutLeadingDots(path).split("/", mostSegments + 1)
  return parts.length > mostSegments ? refuseAsTooLarge("a path has", mostSegments, "slashes") : parts.filter(Boolean)
}

/** Resolves `.` and `..` segments. A leading `..` stays, unless the path is `rooted` and so has nothing above it. */
export const fold = (segments: Segments, rooted = false): Segments => {
  const kept: Array<string> = []
  for (const segment of segments) {
    if (segment === "..") {
      if (kept.length > 0 && kept.at(-1) !== "..") kept.pop()
      else if (!rooted) kept.push(segment)
    } else if (segment !== ".") kept.push(segment)
  }
  return kept
}

export const namesSomething = (path: string): boolean => segmentsOf(path).some((segment) => segment !== ".")

export const basename = (path: string): string => path.slice(path.lastIndexOf("/") + 1)

/** Joins a relative path to `directory`, without resolving `.` or `..`. An absolute path is returned as it is. */
export const under = (directory: string, path: string): string => (path.startsWith("/") ? path : `${directory}/${path}`)

/** Resolves `.` and `..`, and drops a leading slash. Node's `normalize` takes quadratic time on many `..` segments. */
export const folded = (path: string): string => fold(segmentsOf(path), path.startsWith("/")).join("/")

/** Makes a path relative to the root. Returns `undefined` for the root itself and for a path outside it. */
export const relativise = (root: string, path: string): string | undefined => {
  const text = folded(path)
  if (!path.startsWith("/")) return /^$|^\.\.(\/|$)/.test(text) ? undefined : path.endsWith("/") ? `${text}/` : text
  const prefix = root === "/" ? "" : `${root.slice(1)}/`
  return text !== "" && text.startsWith(prefix) ? text.slice(prefix.length) : undefined
}

/** Yields each part of the texts that could be a path. It is a generator because a long text has millions of them. */
export function* piecesOf(texts: ReadonlyArray<string>): Iterable<string> {
  const piece = /[^\s=,()`]+/g
  for (const text of texts) {
    spend(10 * text.length)
    for (let match = piece.exec(text); match !== null; match = piece.exec(text)) yield match[0]
  }
}

/** Every string value in a JSON value, at any depth. */
export const stringsIn = (value: unknown): Array<string> => {
  const values = [value]
  for (const next of values) {
    spend(isString(next) ? next.length + 200 : 200)
    if (typeof next === "object" && next !== null) for (const inner of Object.values(next)) values.push(inner)
  }
  return values.filter(isString)
}

export const isAtOrBelow = (path: string, folder: string): boolean => path === folder || path.startsWith(`${folder}/`)

export const startsAtHome: RegExp = /^(?:~|\$HOME|\$\{HOME\})(?=\/|$)/

/** Returns the absolute path that a protected entry or a shell word stands for, with `~` and `$HOME` expanded. */
export const placeOf = (path: string, root: string, home: string): string =>
  `/${folded(
    under(
      root,
      path.replace(startsAtHome, () => home)
    )
  )}`

/** Returns a key that is equal for all names that a case-insensitive disk, such as a Mac's, treats as the same. */
export const caseless = (name: string): string => name.toLowerCase().toUpperCase().normalize()
