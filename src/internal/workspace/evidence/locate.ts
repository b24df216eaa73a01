import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import { posix } from "node:path"
import type { Unjudged } from "../../../Verdict.js"
import { caseless, isAtOrBelow } from "../../engine/runtime/paths.js"
import { invalidInput } from "../../verbs/failures.js"
import { enterRoot } from "../../verbs/root.js"
import { lookUpIn } from "./disk.js"
import { follow } from "./follow.js"
import { asOnDisk, foldsCaseAt, mayBeMisspelt } from "./spelling.js"

export interface Location {
  /** The root, with its links resolved. */
  readonly root: string
  /** The absolute path that the system would reach. */
  readonly real: string
  /** Every name under which the file must be judged, starting with the one that the caller gave. */
  readonly names: ReadonlyArray<string>
  readonly exists: boolean
  readonly isLink: boolean
}

const climbs = (path: string): boolean => path.split("/").includes("..")

/** The ways to spell a root. The first has its links resolved. */
type Roots = readonly [real: string, ...others: Array<string>]

const inside = (roots: Roots, absolute: string): string | undefined => {
  const above = roots.find((each) => each === "/" || isAtOrBelow(absolute, each))
  return above && (absolute.slice(above.length).replace(/^\//, "") || ".")
}

const namesOf = (roots: Roots, absolute: string): Array<string> => {
  const name = inside(roots, absolute)
  // A protected entry outside the root may be written as a relative or an absolute path, so both are judged.
  return name === undefined ? [posix.relative(roots[0], absolute), absolute] : [name]
}

/** The names of these paths as the disk spells them, where that differs. The last path is the real one. */
const namesOnDisk = Effect.fnUntraced(function* (fs: FileSystem, given: Roots, paths: ReadonlyArray<string>) {
  const [root] = given
  const roots: Roots = inside(given, paths.at(-1)!) === undefined ? [...given, yield* asOnDisk(fs, "/", root)] : given
  const names: Array<string> = []
  for (const path of new Set(paths)) {
    const onDisk = yield* asOnDisk(fs, root, path)
    if (onDisk !== path) names.push(...namesOf(roots, onDisk))
  }
  return names
})

const locateAt = (
  fs: FileSystem,
  roots: Roots,
  path: string,
  stopAtLastLink: boolean
): Effect.Effect<Location, Unjudged> => {
  const [root] = roots
  return Effect.flatMap(follow(lookUpIn(fs), root, path, stopAtLastLink), ({ existing, hops, isLink, real }) => {
    const asSpelled = climbs(path) ? [] : [posix.resolve(root, path)]
    const names = [
      ...asSpelled.flatMap((each) => namesOf(roots, each)),
      ...hops.flatMap((hop) => inside(roots, hop) ?? []),
      ...namesOf(roots, real)
    ]
    const located = (more: ReadonlyArray<string>): Location => {
      return { root, real, names: [...new Set([...names, ...more])], exists: existing === real, isLink }
    }
    // Even a case-sensitive disk may ignore how accents are encoded, and a link may lead to a different kind of disk.
    const isDoubtful = isLink || hops.length > 0 || /\P{ASCII}/u.test(names.join())
    return isDoubtful || (existing !== root && mayBeMisspelt(existing))
      ? Effect.map(namesOnDisk(fs, roots, [...asSpelled, ...hops, real]), located)
      : Effect.succeed(located([]))
  })
}

/** The judge recognises the transcript only by the path that the session gives, so that path is added. */
const withTranscriptName = Effect.fnUntraced(function* (fs: FileSystem, transcript: string, location: Location) {
  const { root, real, names, isLink } = location
  const file = (yield* follow(lookUpIn(fs), root, transcript)).real
  const reached = isLink ? (yield* follow(lookUpIn(fs), root, real)).real : real
  const isTranscript = reached === file || (caseless(reached) === caseless(file) && (yield* foldsCaseAt(fs, reached)))
  return isTranscript ? { ...location, names: [...new Set([...names, transcript])] } : location
})

const oneForEachFile = (locations: ReadonlyArray<Location>): Array<Location> => {
  const byFile = new Map<string, Location>()
  for (const location of locations) {
    const names = [...new Set([...(byFile.get(location.real)?.names ?? []), ...location.names])]
    byFile.set(location.real, { ...location, names })
  }
  return [...byFile.values()]
}

/**
 * Finds the files that a path can mean. There is more than one only if `..` follows a link. The system then goes up
 * from the link's target, while a tool that calls `path.resolve` goes up from the link itself.
 */
export const locate = (
  repoRoot: string,
  spelled: string,
  {
    stopAtLastLink = false,
    transcript
  }: { readonly transcript?: string | undefined; readonly stopAtLastLink?: boolean }
): Effect.Effect<ReadonlyArray<Location>, Unjudged, FileSystem> =>
  Effect.flatMap(FileSystem, (fs): Effect.Effect<ReadonlyArray<Location>, Unjudged> => {
    const root = enterRoot(repoRoot)
    if (typeof root !== "string") return Effect.fail(invalidInput(`cannot enter the root: ${root.reason}`))
    const givenRoot = posix.resolve(repoRoot)
    const locateReading = (path: string): Effect.Effect<Location, Unjudged> => {
      // A final slash makes the system follow the link.
      const located = locateAt(fs, [root, givenRoot], path, stopAtLastLink && !spelled.endsWith("/"))
      return transcript ? Effect.flatMap(located, (each) => withTranscriptName(fs, transcript, each)) : located
    }
    if (!climbs(spelled)) return Effect.map(locateReading(spelled), (location) => [location])
    const readings = new Set([posix.resolve(givenRoot, spelled), posix.resolve(root, spelled), spelled])
    return Effect.map(Effect.forEach(readings, locateReading), oneForEachFile)
  })
