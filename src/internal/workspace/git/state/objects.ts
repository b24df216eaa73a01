// Reads commits, trees and blobs. Paths start at the top of the repository.
import * as Effect from "effect/Effect"
import { Unjudged } from "../../../../Verdict.js"
import { asBytes, type Git, fromLatin1 } from "../run.js"
import { isAbsent, readRawChanges, type TreeEntry } from "../trees.js"
import { asLines, linesOf } from "./access.js"
import { emptyTreeOf } from "./read.js"

/** One version of a file in git, or `undefined` for no file. */
export type Blob = TreeEntry | undefined

export interface BlobChange {
  readonly before: Blob
  readonly after: Blob
}

export const isSameBlob = (a: Blob, b: Blob): boolean => a?.id === b?.id && a?.mode === b?.mode

const orNothing = (entry: TreeEntry): Blob => (isAbsent(entry) ? undefined : entry)

const compare = ["diff-tree", "-r", "-z", "--ignore-submodules=none"]

const byPath = (output: string): Map<string, BlobChange> =>
  new Map(
    readRawChanges(output).map(({ path, before, after }) => [
      path,
      { before: orNothing(before), after: orNothing(after) }
    ])
  )

/** An `undefined` commit has no files. */
export const changesFrom = (
  git: Git,
  from: string | undefined,
  to: string | undefined
): Effect.Effect<Map<string, BlobChange>, Unjudged> =>
  Effect.gen(function* () {
    if (from === to) return new Map()
    const empty = from === undefined || to === undefined ? yield* emptyTreeOf(git) : ""
    return byPath(yield* git([...compare, "--no-renames", from ?? empty, to ?? empty, "--"]))
  })

/** The new path of each file that was renamed between two commits. */
export const renamesFrom = (git: Git, from: string, to: string): Effect.Effect<Map<string, string>, Unjudged> =>
  Effect.map(
    git([...compare, "--find-renames", "--diff-filter=R", "--name-status", from, to, "--"]),
    (output) => new Map(Array.from(output.matchAll(/R\d+\0([^\0]+)\0([^\0]+)\0/g), ([, old, fresh]) => [old!, fresh!]))
  )

/** What each commit changes from its parent. A merge has no entry. */
export const changesOfCommits = (
  git: Git,
  commits: ReadonlyArray<string>
): Effect.Effect<Map<string, Map<string, BlobChange>>, Unjudged> =>
  Effect.gen(function* () {
    if (commits.length === 0) return new Map()
    const output = yield* git([...compare, "--no-renames", "--root", "--stdin"], { stdin: asLines(commits) })
    const blocks = output.matchAll(/([0-9a-f]{40,64})\0((?::[^\0]*\0[^\0]*\0)*)/g)
    return new Map(Array.from(blocks, ([, commit, rows]) => [commit!, byPath(rows!)]))
  })

/** Maps each commit that `tips` reach and `known` do not to its parents. Parents come first. */
export const commitsBeyond = (
  git: Git,
  tips: ReadonlyArray<string>,
  known: ReadonlyArray<string>
): Effect.Effect<Map<string, Array<string>>, Unjudged> =>
  Effect.gen(function* () {
    const excluded = new Set(known)
    const wanted = new Set(tips.filter((tip) => !excluded.has(tip)))
    if (wanted.size === 0) return new Map()
    const stdin = asLines([...wanted, ...Array.from(excluded, (commit) => `^${commit}`)])
    const output = yield* git(["rev-list", "--ignore-missing", "--parents", "--topo-order", "--reverse", "--stdin"], {
      stdin
    })
    return new Map(linesOf(output).map((line) => [line.split(" ")[0]!, line.split(" ").slice(1)]))
  })

/** Lists the id of every version of these paths in the history of `tips`. Ids of commits and trees are listed too. */
export const objectsAt = (
  git: Git,
  tips: ReadonlyArray<string>,
  paths: ReadonlyArray<string>
): Effect.Effect<Set<string>, Unjudged> => {
  const options = ["--objects", "--full-history", "--ignore-missing", "--stdin"]
  const listed = git(["rev-list", ...options, "--", ...paths.map(fromLatin1)], { stdin: asLines(tips) })
  return Effect.map(listed, (output) => new Set(output.match(/^\w+/gm)))
}

/** There is none between unrelated histories, or where a shallow clone ends too soon. */
export const mergeBaseOf = (git: Git, a: string, b: string): Effect.Effect<string | undefined, Unjudged> =>
  Effect.map(git(["merge-base", a, b], { accept: [1] }), (output) => output.trim() || undefined)

export interface Found {
  readonly id: string
  readonly size: number
}

/** Looks up ids, or names such as `COMMIT:PATH`. Only the blobs among them are in the result. */
export const findBlobs = (git: Git, names: Iterable<string>): Effect.Effect<Map<string, Found>, Unjudged> =>
  Effect.gen(function* () {
    const asked = [...new Set(names)].filter((name) => !/[\r\n]/.test(name))
    if (asked.length === 0) return new Map()
    const answers = (yield* git(["cat-file", "--batch-check"], { stdin: asLines(asked) })).split("\n")
    return new Map(
      asked.flatMap((name, index) => {
        const [, id, size] = /^(\w+) blob (\d+)$/.exec(answers[index] ?? "") ?? []
        return id === undefined ? [] : [[name, { id, size: Number(size) }] as const]
      })
    )
  })

const bytesPerCall = 8 * 1024 * 1024

/** The bytes of these blobs by their ids. They are asked for in groups, since one answer has a size limit. */
export const readBlobs = (git: Git, blobs: Iterable<Found>): Effect.Effect<Map<string, Buffer>, Unjudged> =>
  Effect.gen(function* () {
    const groups: Array<Array<string>> = []
    let room = 0
    for (const [id, size] of new Map(Array.from(blobs, ({ id, size }) => [id, size]))) {
      if (size >= room) {
        groups.push([])
        room = bytesPerCall
      }
      groups.at(-1)!.push(id)
      room -= size + 100
    }
    const read = new Map<string, Buffer>()
    for (const ids of groups) {
      const output = asBytes(yield* git(["cat-file", "--batch"], { stdin: asLines(ids) }))
      let position = 0
      for (const id of ids) {
        const start = output.indexOf("\n", position) + 1
        const size = Number(output.toString("latin1", position, start).split(" ")[2])
        if (Number.isNaN(size))
          return yield* Effect.fail(new Unjudged({ kind: "Status", reason: `git has lost ${id}` }))
        read.set(id, output.subarray(start, start + size))
        position = start + size + 1
      }
    }
    return read
  })
