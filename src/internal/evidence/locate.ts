import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { Unjudged } from "../../Verdict.js"

export interface Location {
  /** The absolute path that the system would reach. */
  readonly real: string
  /** Every name to judge it under, the spelled one first. */
  readonly names: ReadonlyArray<string>
  readonly isLink: boolean
}

// As many as Linux follows.
const linksFollowed = 40

const refuse = (reason: string): Effect.Effect<never, Unjudged> =>
  Effect.fail(new Unjudged({ kind: "InvalidInput", reason }))

/** Walks a path as the system does. `realPath` would fail on a file, or a link's target, that is yet to be made. */
const follow = Effect.fnUntraced(function* (from: string, spelled: string, stopAtLastLink: boolean) {
  const [fs, path] = [yield* FileSystem, yield* Path]
  const ahead = spelled.split("/").filter(Boolean)
  let real = path.isAbsolute(spelled) ? "/" : from
  for (let links = 0; ahead.length > 0;) {
    const next = path.join(real, ahead.shift()!)
    // It fails for whatever is no link. A folder that cannot be entered is met again when the file is read.
    const target = yield* Effect.option(fs.readLink(next))
    if (Option.isNone(target)) real = next
    else if (stopAtLastLink && ahead.length === 0) return { real: next, isLink: true }
    else if (++links > linksFollowed) return yield* refuse(`${spelled} passes through too many links`)
    else {
      ahead.unshift(...target.value.split("/").filter(Boolean))
      if (path.isAbsolute(target.value)) real = "/"
    }
  }
  return { real, isLink: false }
})

export const locate: (
  repoRoot: string,
  spelled: string,
  options: { readonly transcript?: string | undefined; readonly stopAtLastLink?: boolean }
) => Effect.Effect<Location, Unjudged, FileSystem | Path> = Effect.fnUntraced(function* (repoRoot, spelled, options) {
  const [fs, path] = [yield* FileSystem, yield* Path]
  const givenRoot = path.resolve(repoRoot)
  const root = yield* Effect.catchAll(fs.realPath(givenRoot), ({ message }) =>
    refuse(`cannot enter the root ${givenRoot}: ${message}`)
  )
  const { real, isLink } = yield* follow(root, spelled, options.stopAtLastLink ?? false)

  const isOutside = (relative: string): boolean => relative === ".." || relative.startsWith("../")
  const namesOf = (absolute: string, roots: ReadonlyArray<string>): Array<string> => {
    const inside = roots.map((each) => path.relative(each, absolute)).find((relative) => !isOutside(relative))
    // Outside the root, an entry may be written from `..` or from `/`.
    const names = inside === undefined ? [path.relative(root, absolute), absolute] : [inside || "."]
    // The judge knows the transcript only as the session spells it.
    const { transcript } = options
    const isTranscript = transcript && [root, givenRoot].some((each) => path.resolve(each, transcript) === absolute)
    return isTranscript ? [...names, transcript] : names
  }
  const names = [...namesOf(path.resolve(root, spelled), [root, givenRoot]), ...namesOf(real, [root])]
  return { real, isLink, names: [...new Set(names)] }
})
