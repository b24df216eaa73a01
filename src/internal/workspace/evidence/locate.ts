import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import { posix } from "node:path"
import type { Unjudged } from "../../../Verdict.js"
import { caseless, isAtOrBelow } from "../../engine/runtime/paths.js"
import { invalidInput } from "../../verbs/failures.js"
import { enterRoot } from "../../verbs/root.js"
import { lookUpIn } from "./disk.js"
import { follow, type Trail } from "./follow.js"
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

/**
 * Finds the files that a path can mean. There is more than one only if `..` follows a link. The system then goes up
 * from the link's target, while a tool that calls `path.resolve` goes up from the link itself.
 */
export const locate: (
  repoRoot: string,
  spelled: string,
  options: { readonly transcript?: string | undefined; readonly stopAtLastLink?: boolean }
) => Effect.Effect<ReadonlyArray<Location>, Unjudged, FileSystem> = Effect.fnUntraced(function* (
  repoRoot,
  spelled,
  { stopAtLastLink = false, transcript }
) {
  const fs = yield* FileSystem
  const [lookUp, givenRoot, root] = [lookUpIn(fs), posix.resolve(repoRoot), enterRoot(repoRoot)]
  if (typeof root !== "string") return yield* Effect.fail(invalidInput(`cannot enter the root: ${root.reason}`))
  const transcriptFile = transcript && (yield* follow(lookUp, root, transcript)).real

  const roots = [root, givenRoot]
  const inside = (absolute: string): string | undefined => {
    const above = roots.find((each) => each === "/" || isAtOrBelow(absolute, each))
    return above && (absolute.slice(above.length).replace(/^\//, "") || ".")
  }
  const namesOf = (absolute: string): Array<string> => {
    const name = inside(absolute)
    // A protected entry outside the root may be written as a relative or an absolute path, so both are judged.
    return name === undefined ? [posix.relative(root, absolute), absolute] : [name]
  }
  const isTranscript = (file: string): Effect.Effect<boolean> =>
    file !== transcriptFile && caseless(file) === caseless(transcriptFile ?? "")
      ? foldsCaseAt(fs, file)
      : Effect.succeed(file === transcriptFile)

  const folded = climbs(spelled) ? [givenRoot, root].map((each) => posix.resolve(each, spelled)) : []
  const locations = new Map<string, Location>()
  for (const reading of new Set([...folded, spelled])) {
    // A final slash makes the system follow the link.
    const { existing, hops, isLink, real }: Trail = yield* follow(
      lookUp,
      root,
      reading,
      stopAtLastLink && !spelled.endsWith("/")
    )
    const asSpelled = climbs(reading) ? [] : [posix.resolve(root, reading)]
    const names = [...asSpelled.flatMap(namesOf), ...hops.flatMap((hop) => inside(hop) ?? []), ...namesOf(real)]

    // Even a case-sensitive disk may ignore how accents are encoded, and a link may lead to a different kind of disk.
    const isDoubtful = isLink || hops.length > 0 || /\P{ASCII}/u.test(names.join())
    if (isDoubtful || (existing !== root && mayBeMisspelt(existing))) {
      if (inside(real) === undefined) roots.push(yield* asOnDisk(fs, "/", root))
      for (const path of new Set([...asSpelled, ...hops, real])) {
        const onDisk = yield* asOnDisk(fs, root, path)
        if (onDisk !== path) names.push(...namesOf(onDisk))
      }
    }

    const reached = isLink && transcript ? (yield* follow(lookUp, root, real)).real : real
    // The judge recognises the transcript only by the path that the session gives, so that path is added.
    if (transcript && (yield* isTranscript(reached))) names.push(transcript)
    const all = [...new Set([...(locations.get(real)?.names ?? []), ...names])]
    locations.set(real, { root, real, names: all, exists: existing === real, isLink })
  }
  return [...locations.values()]
})
