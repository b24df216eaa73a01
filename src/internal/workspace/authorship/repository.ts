// One repository during the review of a step: its two states, its paths, and the texts that have been read from it.
import * as Effect from "effect/Effect"
import type { Unjudged } from "../../../Verdict.js"
import { judgedText } from "../../core/text.js"
import type { Git } from "../git/run.js"
import { type Blob, findBlobs, type Found, readBlobs } from "../git/state/objects.js"
import { bytePath, readablePath } from "../snapshot/paths.js"
import type { GitState, RepositoryPlace } from "../store/format.js"
import type { Side, TextLimits } from "./edit.js"
import { type Expected, unionOf } from "./expected.js"

export interface Repository {
  readonly place: RepositoryPlace
  readonly git: Git
  readonly before: GitState
  readonly after: GitState
  /** Turns a path from the repository's top into one from the root, or `undefined` if it lies outside the root. */
  readonly toRoot: (path: string) => string | undefined
  readonly fromRoot: (path: string) => string
  /** Reads blobs, each given with its path, so that `textOf` knows them. Git is not asked for the sizes in `found`. */
  readonly load: (
    blobs: ReadonlyArray<readonly [path: string, blob: Blob]>,
    found?: Iterable<Found>
  ) => Effect.Effect<void, Unjudged>
  /** Tells `textOf` the text of a file on disk, which git may not hold. */
  readonly remember: (id: string, text: () => string) => void
  readonly textOf: (blob: Blob) => string
  readonly sideOf: (blob: Blob) => Side | undefined
  /** The version from which an edit on top of git's own result is judged. */
  readonly startOf: (expected: Expected) => Side | undefined
}

/** One answer of git's, with its heading, must stay within the size limit of an output. */
const largestBlobRead = 60 * 1024 * 1024

export const openRepository = (
  root: string,
  states: Pick<Repository, "place" | "git" | "before" | "after">,
  { coverage, maxFileBytes }: TextLimits
): Repository => {
  const [top, start] = [`${bytePath(states.place.top)}/`, `${bytePath(root)}/`]
  const toRoot: Repository["toRoot"] = (path) =>
    (top + path).startsWith(start) ? (top + path).slice(start.length) : undefined
  const texts = new Map<string, () => string>()
  const textOf: Repository["textOf"] = (blob) => (blob && texts.get(blob.id)?.()) ?? ""
  const sideOf: Repository["sideOf"] = (blob) => blob && { id: `${blob.mode} ${blob.id}`, text: () => textOf(blob) }

  const load: Repository["load"] = Effect.fnUntraced(function* (blobs, found = []) {
    const paths = new Map(
      blobs.flatMap(([path, blob]) => (blob && !texts.has(blob.id) ? [[blob.id, path] as const] : []))
    )
    const isWanted = (id: string, size: number): boolean =>
      size <= largestBlobRead &&
      (size <= maxFileBytes || coverage.isTextRead(readablePath(toRoot(paths.get(id)!) ?? "")))
    const known = new Map(Array.from(found, (blob) => [blob.id, blob]))
    const others = yield* findBlobs(
      states.git,
      [...paths.keys()].filter((id) => !known.has(id))
    )
    const wanted = [...known.values(), ...others.values()].filter(({ id, size }) => paths.has(id) && isWanted(id, size))
    for (const [id, bytes] of yield* readBlobs(states.git, wanted)) texts.set(id, () => judgedText(bytes))
  })

  return {
    ...states,
    toRoot,
    fromRoot: (path) => (start + path).slice(top.length),
    load,
    remember: (id, text) => void texts.set(id, text),
    textOf,
    sideOf,
    startOf: ({ sides }) => {
      const present = sides.filter((side) => side !== undefined)
      if (present.length < 2) return sideOf(present[0])
      return { id: present.map(({ id }) => id).join(), text: () => unionOf(present.map(textOf)) }
    }
  }
}
