import * as Effect from "effect/Effect"
import { posix } from "node:path"
import type { Unjudged } from "../../../Verdict.js"
import { invalidInput } from "../../verbs/failures.js"

/** Returns the target if the path is a link. For any other path, it returns whether the path exists. */
export type LookUp = (path: string) => Effect.Effect<string | boolean, Unjudged>

export interface Trail {
  /** The absolute path that the system would reach. */
  readonly real: string
  /** The longest leading part of `real` that already exists. */
  readonly existing: string
  /** The path as it reads after each link on the way has been replaced by its target. */
  readonly hops: ReadonlyArray<string>
  readonly isLink: boolean
}

// Linux follows at most this many links in one path.
const linksFollowed = 40

/**
 * Resolves a path one name at a time, as the system does. `realPath` cannot be used, because it fails if the file or a
 * link's target does not exist yet.
 */
export const follow: (
  lookUp: LookUp,
  from: string,
  spelled: string,
  stopAtLastLink?: boolean
) => Effect.Effect<Trail, Unjudged> = Effect.fnUntraced(function* (lookUp, from, spelled, stopAtLastLink = false) {
  // `from` has its links resolved already, so the walk can start there.
  const isBelow = spelled.startsWith(`${from}/`)
  const ahead = (isBelow ? spelled.slice(from.length) : spelled).split("/").filter(Boolean)
  const hops: Array<string> = []
  let real = spelled.startsWith("/") && !isBelow ? "/" : from
  let existing = real
  while (ahead.length > 0) {
    const next = posix.join(real, ahead.shift()!)
    const target = yield* lookUp(next)
    if (typeof target === "boolean") {
      real = next
      if (target) existing = next
      continue
    }
    // Decoding has replaced some bytes of the target, so it would wrongly seem not to exist.
    if (target.includes("\uFFFD")) return yield* Effect.fail(invalidInput(`${next} links to a name that is not UTF-8`))
    if (stopAtLastLink && ahead.length === 0) return { real: next, existing: next, hops, isLink: true }
    if (hops.length === linksFollowed)
      return yield* Effect.fail(invalidInput(`${spelled} passes through too many links`))
    ahead.unshift(...target.split("/").filter(Boolean))
    if (target.startsWith("/")) real = existing = "/"
    hops.push(posix.join(real, ...ahead))
  }
  return { real, existing, hops, isLink: false }
})
