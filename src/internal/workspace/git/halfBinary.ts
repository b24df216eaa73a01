// Git shows no lines if either version of a file is binary. This file treats the binary version as empty, as a
// transaction does, so that rules can see the lines of the text version.
import * as Effect from "effect/Effect"
import type { Unjudged } from "../../../Verdict.js"
import type { Repository } from "./repository.js"
import { asId, changesBetween, emptyTree, isRegularFile, type TreePair, withEntries } from "./trees.js"

/** Whether a patch has a binary file that is neither new nor deleted. */
export const changesBinaryFile = (patch: string): boolean =>
  /\nBinary files (?!\/dev\/null )[^\n]*(?<! \/dev\/null) differ\n/.test(patch)

/**
 * Returns the trees with each such binary version replaced by an empty file. Returns `undefined` if no file changes
 * between binary and text.
 */
export const withBinaryHalvesEmptied = (
  repository: Repository,
  trees: TreePair
): Effect.Effect<TreePair | undefined, Unjudged> =>
  Effect.gen(function* () {
    const { blank } = repository
    const edits = (yield* changesBetween(repository, trees)).filter(
      ({ before, after }) => isRegularFile(before) && isRegularFile(after)
    )
    // The blobs are put in one tree, named by their ids, so that a single git command can count the lines of all.
    const ids = new Set(edits.flatMap(({ before, after }) => [before.id, after.id]))
    const stdin = Array.from(ids, (id) => `100644 blob ${id}\t${id}\n`).join("")
    const all = yield* asId(blank(["mktree"], { stdin }))
    const counts = yield* blank(["diff-tree", "--numstat", yield* emptyTree(repository), all])
    const binary = new Set(counts.match(/(?<=^-\t-\t)\w+/gm))
    const withLines = new Set(counts.match(/(?<=^[1-9]\d*\t0\t)\w+/gm))
    const wasBinary = edits.filter(({ before, after }) => binary.has(before.id) && withLines.has(after.id))
    const isBinary = edits.filter(({ before, after }) => withLines.has(before.id) && binary.has(after.id))
    if (wasBinary.length + isBinary.length === 0) return undefined

    const id = yield* asId(blank(["hash-object", "-w", "--stdin"]))
    const emptiedBefore = wasBinary.map(({ path, before }) => [path, { ...before, id }] as const)
    const emptiedAfter = isBinary.map(({ path, after }) => [path, { ...after, id }] as const)
    return [
      yield* withEntries(repository, trees[0], emptiedBefore),
      yield* withEntries(repository, trees[1], emptiedAfter)
    ] as const
  })
