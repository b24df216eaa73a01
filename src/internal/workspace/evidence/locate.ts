import type { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import type { Unjudged } from "../../../Verdict.js"
import { currentDisk } from "./disk.js"
import { follow } from "./follow.js"

interface Location {
  /** The absolute path that the system would reach. */
  readonly real: string
  /** Every name to judge it under, the spelled one first. */
  readonly names: ReadonlyArray<string>
  readonly isLink: boolean
}

const isOutside = (relative: string): boolean => relative === ".." || relative.startsWith("../")

const climbs = (path: string): boolean => path.split("/").includes("..")

/**
 * The files that a path can mean. There are several only for a `..` after a link: the system leaves the link's
 * target, while a tool that calls `path.resolve` first cancels the link's name.
 */
export const locate: (
  repoRoot: string,
  spelled: string,
  options: { readonly transcript?: string | undefined; readonly stopAtLastLink?: boolean }
) => Effect.Effect<ReadonlyArray<Location>, Unjudged, FileSystem | Path> = Effect.fnUntraced(function* (
  repoRoot,
  spelled,
  { stopAtLastLink = false, transcript }
) {
  const [disk, path] = [yield* currentDisk, yield* Path]
  const givenRoot = path.resolve(repoRoot)
  const root = yield* disk.realRoot(givenRoot)
  const transcriptFile = transcript ? (yield* follow(root, transcript, false)).real : undefined

  const inside = (absolute: string): string | undefined => {
    // Every path here is in normal form already, and `relative` is slow.
    if (absolute.startsWith(`${root}/`)) return absolute.slice(root.length + 1)
    return [root, givenRoot].map((each) => path.relative(each, absolute) || ".").find((name) => !isOutside(name))
  }
  const namesOf = (absolute: string): Array<string> => {
    const name = inside(absolute)
    // Outside the root, an entry may be written from `..` or from `/`.
    return name === undefined ? [path.relative(root, absolute), absolute] : [name]
  }

  const folded = climbs(spelled) ? [givenRoot, root].map((each) => path.resolve(each, spelled)) : []
  const locations = new Map<string, Location>()
  for (const reading of new Set([...folded, spelled])) {
    // A final slash makes the system follow the link.
    const { hops, isLink, real } = yield* follow(root, reading, stopAtLastLink && !spelled.endsWith("/"))
    const asSpelled = climbs(reading) ? [] : namesOf(path.resolve(root, reading))
    const names = [...asSpelled, ...hops.flatMap((hop) => inside(hop) ?? []), ...namesOf(real)]
    const reached = isLink && transcript ? (yield* follow(root, real, false)).real : real
    // The judge knows the transcript only as the session spells it.
    if (transcript && reached === transcriptFile) names.push(transcript)
    const earlier = locations.get(real) ?? { real, isLink, names: [] }
    locations.set(real, { ...earlier, names: [...new Set([...earlier.names, ...names])] })
  }
  return [...locations.values()]
})
