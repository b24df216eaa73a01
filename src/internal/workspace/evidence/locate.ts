import type { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Arr from "effect/Array"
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

  const inside = (absolute: string): string | undefined =>
    [root, givenRoot].map((each) => path.relative(each, absolute) || ".").find((relative) => !isOutside(relative))
  const namesOf = (absolute: string): Array<string> => {
    const name = inside(absolute)
    // Outside the root, an entry may be written from `..` or from `/`.
    return name === undefined ? [path.relative(root, absolute), absolute] : [name]
  }

  const locationOf = Effect.fnUntraced(function* (reading: string) {
    // A final slash makes the system follow the link.
    const { hops, isLink, real } = yield* follow(root, reading, stopAtLastLink && !spelled.endsWith("/"))
    const asSpelled = reading.split("/").includes("..") ? [] : namesOf(path.resolve(root, reading))
    const names = [...asSpelled, ...hops.flatMap((hop) => inside(hop) ?? []), ...namesOf(real)]
    const reached = isLink && transcript ? (yield* follow(root, real, false)).real : real
    // The judge knows the transcript only as the session spells it.
    if (transcript && reached === transcriptFile) names.push(transcript)
    return { real, isLink, names }
  })

  const folded = spelled.split("/").includes("..") ? [givenRoot, root].map((each) => path.resolve(each, spelled)) : []
  const locations = yield* Effect.forEach(new Set([...folded, spelled]), locationOf)
  return Object.values(Arr.groupBy(locations, ({ real }) => real)).map((same) => ({
    ...same[0],
    names: Arr.dedupe(same.flatMap(({ names }) => names))
  }))
})
