import type { PlatformError } from "@effect/platform/Error"
import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import { Unjudged } from "../../../Verdict.js"

interface Trail {
  /** The absolute path that the system would reach. */
  readonly real: string
  /** What the path reads as after each link on the way. */
  readonly hops: ReadonlyArray<string>
  readonly isLink: boolean
}

// As many as Linux follows.
const linksFollowed = 40

export const refuse = (reason: string): Effect.Effect<never, Unjudged> =>
  Effect.fail(new Unjudged({ kind: "InvalidInput", reason }))

const meansNoLink = (error: PlatformError): boolean =>
  error._tag === "SystemError" &&
  (error.reason === "NotFound" || (Predicate.hasProperty(error.cause, "code") && error.cause.code === "EINVAL"))

const linkTarget = (file: string): Effect.Effect<string | undefined, Unjudged, FileSystem> =>
  Effect.matchEffect(
    Effect.flatMap(FileSystem, (fs) => fs.readLink(file)),
    {
      onFailure: (error) =>
        meansNoLink(error) ? Effect.succeed(undefined) : refuse(`cannot read ${file}: ${error.description}`),
      // With bytes replaced, the target would seem not to exist.
      onSuccess: (target) =>
        target.includes("\uFFFD") ? refuse(`${file} links to a name that is not UTF-8`) : Effect.succeed(target)
    }
  )

/** Walks a path as the system does. `realPath` would fail on a file, or a link's target, that is yet to be made. */
export const follow: (
  from: string,
  spelled: string,
  stopAtLastLink: boolean
) => Effect.Effect<Trail, Unjudged, FileSystem | Path> = Effect.fnUntraced(function* (from, spelled, stopAtLastLink) {
  const path = yield* Path
  const ahead = spelled.split("/").filter(Boolean)
  const hops: Array<string> = []
  let real = path.isAbsolute(spelled) ? "/" : from
  while (ahead.length > 0) {
    const next = path.join(real, ahead.shift()!)
    const target = yield* linkTarget(next)
    if (target === undefined) real = next
    else if (stopAtLastLink && ahead.length === 0) return { real: next, hops, isLink: true }
    else if (hops.length === linksFollowed) return yield* refuse(`${spelled} passes through too many links`)
    else {
      ahead.unshift(...target.split("/").filter(Boolean))
      if (path.isAbsolute(target)) real = "/"
      hops.push(path.join(real, ...ahead))
    }
  }
  return { real, hops, isLink: false }
})
