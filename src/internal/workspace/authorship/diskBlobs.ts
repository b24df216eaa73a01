// Names the versions of files on disk as git would, so that they can be compared with commits.
import * as Effect from "effect/Effect"
import { createHash } from "node:crypto"
import type { Unjudged } from "../../../Verdict.js"
import { fromLatin1 } from "../git/run.js"
import type { Blob } from "../git/state/objects.js"
import { asLines, linesOf } from "../git/state/access.js"
import { onFiles } from "../service/attempt.js"
import type { Content } from "../snapshot/compare.js"
import type { Repository } from "./repository.js"

export interface OnDisk {
  readonly path: string
  readonly before: Content | undefined
  readonly after: Content | undefined
  /** The versions in git that either side may equal. */
  readonly candidates: ReadonlyArray<Blob>
  /** Git has written this file, so its filters must be taken into account. */
  readonly isCheckedOut: boolean
}

const blobId = (bytes: Buffer, idLength: number): string =>
  createHash(idLength === 40 ? "sha1" : "sha256")
    .update(`blob ${bytes.length}\0`)
    .update(bytes)
    .digest("hex")

const bytesOf = (content: Content): Buffer | undefined =>
  content.kind === "link" ? Buffer.from(content.content, "latin1") : content.bytes()

const modeOf = ({ kind, mode }: Content): string => (kind === "link" ? "120000" : mode & 0o100 ? "100755" : "100644")

const isCandidate = (id: string | undefined, { candidates }: OnDisk): boolean =>
  candidates.some((candidate) => candidate !== undefined && candidate.id === id)

/**
 * Returns the blob that matches a file on disk, also if it differs only by CRLF. A file that matches none gets a
 * made-up id.
 */
const plainBlobOf = (content: Content | undefined, file: OnDisk): Blob => {
  if (content === undefined || content.kind === "folder") return undefined
  const length = file.candidates.find(Boolean)?.id.length
  const bytes = length === undefined ? undefined : bytesOf(content)
  const ids = [bytes && blobId(bytes, length!)]
  if (bytes?.includes("\r\n") && !isCandidate(ids[0], file)) {
    ids.push(blobId(Buffer.from(bytes.toString("latin1").replaceAll("\r\n", "\n"), "latin1"), length!))
  }
  return {
    mode: modeOf(content),
    id: ids.find((id) => isCandidate(id, file)) ?? `disk ${content.size} ${content.content}`
  }
}

/** Gives each file's versions before and after. */
export const blobsOnDisk = (
  { git }: Repository,
  files: ReadonlyArray<OnDisk>
): Effect.Effect<Array<{ before: Blob; after: Blob }>, Unjudged> =>
  Effect.gen(function* () {
    const blobs: Array<{ before: Blob; after: Blob }> = []
    for (const file of files) {
      const read = () => ({ before: plainBlobOf(file.before, file), after: plainBlobOf(file.after, file) })
      blobs.push(yield* onFiles("cannot tell what changed", read))
    }
    const mayBeFiltered = (side: "before" | "after") =>
      files.flatMap((file, index) => {
        const isUnknown =
          file.isCheckedOut && file[side]?.kind === "file" && !isCandidate(blobs[index]![side]!.id, file)
        return isUnknown && !/^"|[\r\n]/.test(file.path) ? { file, blob: blobs[index]! } : []
      })

    const written = mayBeFiltered("after")
    const stdin = asLines(written.map(({ file }) => file.path))
    const ids =
      written.length === 0 ? [] : linesOf(yield* git(["hash-object", "--stdin-paths"], { stdin, accept: [128] }))
    for (const [index, { file, blob }] of written.entries()) {
      if (isCandidate(ids[index], file)) blob.after = { ...blob.after!, id: ids[index]! }
    }
    for (const { file, blob } of mayBeFiltered("before")) {
      const bytes = yield* onFiles("cannot tell what changed", () => file.before!.bytes()?.toString("latin1"))
      const args = ["hash-object", "--stdin", `--path=${fromLatin1(file.path)}`]
      const id = bytes === undefined ? file.candidates[0]?.id : (yield* git(args, { stdin: bytes })).trim()
      if (isCandidate(id, file)) blob.before = { ...blob.before!, id: id! }
    }

    // Git may have been told to pay no heed to modes, so a mode counts only if the step has changed it.
    return blobs.map(({ before, after }, index) => {
      const inGit = (blob: Blob): Blob => files[index]!.candidates.find((each) => each && each.id === blob?.id) ?? blob
      const isModeChanged = before !== undefined && after !== undefined && before.mode !== after.mode
      return { before: inGit(before), after: isModeChanged ? after : inGit(after) }
    })
  })
