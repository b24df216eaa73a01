// A staged or committed diff is judged by the files of that version, which the disk need not hold. The diff is plain
// bytes, so its maker leaves the way to those files here, and `checkChangeSet` looks it up.
import * as Effect from "effect/Effect"
import type { Unjudged } from "../../Verdict.js"
import type { FileVersions } from "../core/request.js"
import type { CheckRequest } from "./requests.js"

/** The files that the request's rules read, where the diff's version differs from the one on disk. */
type ReadVersions = (request: CheckRequest) => Effect.Effect<FileVersions, Unjudged>

const readers = new WeakMap<Uint8Array, ReadVersions>()

export const attachFileVersions = (diff: Uint8Array, read: ReadVersions): Uint8Array => {
  readers.set(diff, read)
  return diff
}

export const withFileVersions = (request: CheckRequest): Effect.Effect<CheckRequest, Unjudged> => {
  const read = "diff" in request && typeof request.diff !== "string" ? readers.get(request.diff) : undefined
  if (read === undefined) return Effect.succeed(request)
  return Effect.map(read(request), (files) => (Object.keys(files).length === 0 ? request : { ...request, files }))
}
