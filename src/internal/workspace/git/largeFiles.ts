// A very large file is never copied or compared. A small blob stands in for it, so that its path is still judged.
import * as Effect from "effect/Effect"
import { lstatSync } from "node:fs"
import type { Unjudged } from "../../../Verdict.js"
import { maxBytes } from "../../core/limits.js"
import { sniffedBytes } from "../../core/text.js"
import { startsAsBinary } from "../../engine/runtime/files.js"
import type { Repository } from "./repository.js"
import { asBytes, fromLatin1, endWithNul, readBlobStart, splitAtNul } from "./run.js"
import { preparing } from "./scratch.js"
import { asId, isRegularFile, type TreeChange, type TreeEntries, type TreeEntry } from "./trees.js"

/** Git compares no text that is larger than this. scratch.ts sets `bigFileThreshold` to the same size. */
const largestComparedText = 512 * 1024 * 1024

/** Copying a binary file that is smaller than this costs less than asking git about it. */
const largestCopiedBinary = 1024 * 1024

/** Whether git could diff texts of these sizes, and the diff could fit the limit. A small edit of a large file can. */
const canCompare = (before: number, after: number): boolean =>
  Math.abs(after - before) <= maxBytes && Math.max(before, after) <= largestComparedText

const standIn = ({ blank }: Repository, isBinary: boolean, version: string): Effect.Effect<string, Unjudged> =>
  asId(blank(["hash-object", "-w", "--stdin"], { stdin: `${isBinary ? "\0" : ""}(too large to show: ${version})\n` }))

/** Returns a function that gives the size of each regular file among these entries. */
export const sizesOf = (
  { blank }: Repository,
  entries: ReadonlyArray<TreeEntry>
): Effect.Effect<(entry: TreeEntry) => number, Unjudged> =>
  Effect.gen(function* () {
    const ids = entries.filter(isRegularFile).map(({ id }) => id)
    const output = ids.length === 0 ? "" : yield* blank(["cat-file", "--batch-check"], { stdin: ids.join("\n") })
    const sizes = new Map(Array.from(output.matchAll(/^(\w+) blob (\d+)$/gm), ([, id, size]) => [id, Number(size)]))
    return ({ id }) => sizes.get(id) ?? 0
  })

interface StandIns {
  readonly entries: TreeEntries
  /** The paths of the text files that were replaced. No rule will see their lines. */
  readonly unread: ReadonlyArray<string>
}

/** Makes stand-ins for the very large blobs on one side of the changes between two trees. */
export const standInsForBlobs = (
  repository: Repository,
  changes: ReadonlyArray<TreeChange>,
  side: "before" | "after",
  sizeOf: (entry: TreeEntry) => number
): Effect.Effect<StandIns, Unjudged> =>
  Effect.gen(function* () {
    const entries: Array<[string, TreeEntry]> = []
    const unread: Array<string> = []
    for (const { path, before, after, [side]: entry } of changes) {
      if (sizeOf(entry) <= maxBytes) continue
      const isBinary = (yield* readBlobStart(repository.blankPlace, entry.id, sniffedBytes)).includes(0)
      if (!isBinary && canCompare(sizeOf(before), sizeOf(after))) continue
      entries.push([path, { mode: entry.mode, id: yield* standIn(repository, isBinary, entry.id) }])
      if (!isBinary && before.id !== after.id) unread.push(path)
    }
    return { entries, unread }
  })

/** A file on disk that may have changed. `indexed` and `mode` are present only if git tracks the file. */
export interface DiskFile {
  readonly path: string
  readonly indexed?: TreeEntry
  readonly mode?: string
}

const largeOnDisk = (root: string, files: ReadonlyArray<DiskFile>) =>
  files.flatMap((file) => {
    const location = Buffer.concat([Buffer.from(`${root}/`), asBytes(file.path)])
    const stats = lstatSync(location, { throwIfNoEntry: false })
    if (!stats?.isFile() || stats.size <= (file.indexed ? maxBytes : largestCopiedBinary)) return []
    const mode = file.mode ?? (stats.mode & 0o100 ? "100755" : "100644")
    return { ...file, mode, size: stats.size, isBinary: startsAsBinary(location) }
  })

const pathsWithAttribute = ({ git }: Repository, name: string, paths: ReadonlyArray<string>) =>
  Effect.map(git(["check-attr", "-z", "--stdin", name], { stdin: endWithNul(paths) }), (output) => {
    const fields = splitAtNul(output)
    return new Set(fields.filter((_, i) => i % 3 === 0 && !["unspecified", "unset"].includes(fields[i + 2]!)))
  })

/** Makes stand-ins for the very large files on disk, so that git need not read them into the index. */
export const standInsForFiles = (
  repository: Repository,
  files: ReadonlyArray<DiskFile>
): Effect.Effect<StandIns, Unjudged> =>
  Effect.gen(function* () {
    const entries: Array<[string, TreeEntry]> = []
    const unread: Array<string> = []
    const large = yield* preparing(() => largeOnDisk(repository.root, files))
    if (large.length === 0) return { entries, unread }
    const paths = large.map(({ path }) => path)
    const encoded = yield* pathsWithAttribute(repository, "working-tree-encoding", paths)
    const filtered = yield* pathsWithAttribute(repository, "filter", paths)
    const sizeOf = yield* sizesOf(
      repository,
      large.flatMap(({ indexed }) => indexed ?? [])
    )
    for (const { path, indexed, mode, size, isBinary } of large) {
      // Git must read these files itself. A UTF-16 file only looks binary, and only its filter can tell whether a
      // filtered file, such as one in LFS, has changed.
      if (encoded.has(path) || (indexed && filtered.has(path))) continue
      const indexedSize = indexed ? sizeOf(indexed) : 0
      if (!isBinary && canCompare(indexedSize, size)) continue
      const isSame =
        size === indexedSize && (yield* asId(repository.git(["hash-object", "--", fromLatin1(path)]))) === indexed?.id
      entries.push([path, { mode, id: isSame ? indexed.id : yield* standIn(repository, isBinary, "on disk") }])
      if (!isBinary && !isSame) unread.push(path)
    }
    return { entries, unread }
  })
