// A root shows up inside paths, commands and reasons. This finds it there.
import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import { escape } from "effect/RegExp"

/** A root with its links resolved, and then as it was given if that differs. */
export type Roots = readonly [string, ...Array<string>]

export const rootsOf = (root: string): Effect.Effect<Roots, never, FileSystem | Path> =>
  Effect.gen(function* () {
    const given = (yield* Path).resolve(root)
    // A root that cannot be entered is the engine's to report.
    const real = yield* Effect.orElseSucceed((yield* FileSystem).realPath(given), () => given)
    return real === given ? [real] : [real, given]
  })

/** Replaces the roots where they are whole paths: `/app` is in neither `src/app` nor `/apple`. */
export const replacing = (roots: ReadonlyArray<string>, replacement: string): ((text: string) => string) => {
  const longestFirst = roots.filter((root) => root !== "/").sort((a, b) => b.length - a.length)
  return (text) =>
    longestFirst.some((root) => text.includes(root))
      ? text.replace(
          new RegExp(`(?<![\\w.])(?:${longestFirst.map(escape).join("|")})(?![\\w-]|\\.\\w)`, "g"),
          () => replacement
        )
      : text
}

/** Copies a JSON value, keeping the order of its keys and any `__proto__` among them. */
export const mapStrings = <A>(
  json: A,
  onValue: (text: string) => string,
  onKey: (key: string) => string = String
): A => {
  const visit = (value: unknown): unknown => {
    if (typeof value === "string") return onValue(value)
    if (Array.isArray(value)) return value.map(visit)
    if (!Predicate.isRecord(value)) return value
    return Object.fromEntries(Object.entries(value).map(([key, inner]) => [onKey(key), visit(inner)]))
  }
  return visit(json) as A
}

/** What was recorded under one root, as it would read under another. Under the same root it is untouched. */
export const relocate = <A>(json: A, from: Roots, [to]: Roots): A =>
  from[0] === to ? json : mapStrings(json, replacing(from, to))
