import type { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import type { Unjudged } from "../../../Verdict.js"
import { invalidInput } from "../../verbs/failures.js"
import { currentDisk } from "./disk.js"

interface Trail {
  /** The absolute path that the system would reach. */
  readonly real: string
  /** What the path reads as after each link on the way. */
  readonly hops: ReadonlyArray<string>
  readonly isLink: boolean
}

// As many as Linux follows.
const linksFollowed = 40

/** Walks a path as the system does. `realPath` would fail on a file, or a link's target, that is yet to be made. */
export const follow: (
  from: string,
  spelled: string,
  stopAtLastLink: boolean
) => Effect.Effect<Trail, Unjudged, FileSystem | Path> = Effect.fnUntraced(function* (from, spelled, stopAtLastLink) {
  const [disk, path] = [yield* currentDisk, yield* Path]
  // `from` is a real path, so there is no link to find in it.
  const isBelow = spelled.startsWith(`${from}/`)
  const ahead = (isBelow ? spelled.slice(from.length) : spelled).split("/").filter(Boolean)
  const hops: Array<string> = []
  let real = path.isAbsolute(spelled) && !isBelow ? "/" : from
  while (ahead.length > 0) {
    const next = path.join(real, ahead.shift()!)
    const target = yield* disk.linkTarget(next)
    if (target === undefined) {
      real = next
      continue
    }
    // With bytes replaced, the target would seem not to exist.
    if (target.includes("\uFFFD")) return yield* Effect.fail(invalidInput(`${next} links to a name that is not UTF-8`))
    if (stopAtLastLink && ahead.length === 0) return { real: next, hops, isLink: true }
    if (hops.length === linksFollowed)
      return yield* Effect.fail(invalidInput(`${spelled} passes through too many links`))
    ahead.unshift(...target.split("/").filter(Boolean))
    if (path.isAbsolute(target)) real = "/"
    hops.push(path.join(real, ...ahead))
  }
  return { real, hops, isLink: false }
})
