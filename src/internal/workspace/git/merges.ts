// A merge commit is judged only for the edits that were made on top of git's own automatic merge of its parents.
import * as Effect from "effect/Effect"
import { existsSync, readFileSync } from "node:fs"
import type { Unjudged } from "../../../Verdict.js"
import type { Repository } from "./repository.js"
import { toLatin1, splitAtNul } from "./run.js"
import { preparing } from "./scratch.js"
import { asId, changesBetween, emptyTree, fetchBlobs, headCommit, withEntries } from "./trees.js"

const mergeHeads = ({ gitDir }: Repository): Array<string> =>
  existsSync(`${gitDir}/MERGE_HEAD`)
    ? (readFileSync(`${gitDir}/MERGE_HEAD`, "latin1").match(/^\w{40,64}$/gm) ?? [])
    : []

/** Returns the parents that a commit would have if it were made now. */
export const nextParents = (repository: Repository): Effect.Effect<Array<string>, Unjudged> =>
  Effect.gen(function* () {
    const head = yield* headCommit(repository)
    return head === undefined ? [] : [head, ...(yield* preparing(() => mergeHeads(repository)))]
  })

/**
 * Like `nextParents`, for use in a hook. `pre-merge-commit` runs before `MERGE_HEAD` is written, so the merged commits
 * are read from git's `GITHEAD_` variables.
 */
export const parentsInHook = (repository: Repository): Effect.Effect<Array<string>, Unjudged> =>
  Effect.gen(function* () {
    const parents = yield* nextParents(repository)
    const named = Object.keys(process.env).flatMap((name) => /^GITHEAD_([0-9a-f]{40,64})$/.exec(name)?.[1] ?? [])
    if (parents.length !== 1 || named.length === 0) return parents
    // The variables may come from a hook of another repository, so only commits that exist here count.
    const found = yield* repository.blank(["cat-file", "--batch-check"], { stdin: named.join("\n") })
    return [...parents, ...(found.match(/^\w+(?= commit )/gm) ?? [])]
  })

const fetchForMerge = Effect.fnUntraced(function* (repository: Repository, parents: ReadonlyArray<string>) {
  const bases = yield* repository.git(["merge-base", "--all", "--octopus", ...parents], { accept: [1] })
  for (const base of bases.match(/\w+/g) ?? [yield* emptyTree(repository)]) {
    for (const parent of parents) yield* fetchBlobs(repository, [base, parent])
  }
})

const [conflicted, unknownOption] = [1, 129]

/** Merges the parents again, one by one. Returns `undefined` under git before 2.38, which cannot do that. */
const mergeAgain = Effect.fnUntraced(function* (repository: Repository, parents: ReadonlyArray<string>) {
  const { blank } = repository
  if (repository.isPartialClone) yield* fetchForMerge(repository, parents)
  const merge = "merge-tree --write-tree -z --name-only --no-messages --allow-unrelated-histories".split(" ")
  const conflicts = new Set<string>()
  let merged = parents[0]!
  for (const parent of parents.slice(1)) {
    const [tree, ...paths] = splitAtNul(
      yield* blank([...merge, merged, parent], { accept: [conflicted, unknownOption] })
    )
    if (tree === undefined) return undefined
    for (const path of paths) conflicts.add(path)
    merged = yield* asId(blank(["commit-tree", "-m", "merge", "-p", merged, "-p", parent, tree]))
  }
  return { merged, conflicts }
})

/** Returns the tree to compare a commit with, given the commit's parents and its own tree, `result`. */
export const startingTree = (
  repository: Repository,
  parents: ReadonlyArray<string>,
  result: string
): Effect.Effect<string, Unjudged> =>
  Effect.gen(function* () {
    const [first] = parents
    if (first === undefined) return yield* emptyTree(repository)
    const again = parents.length > 1 ? yield* mergeAgain(repository, parents) : undefined
    if (again === undefined) return first
    const { merged, conflicts } = again
    if (conflicts.size === 0) return merged

    // A conflict that was resolved by taking one parent's whole file is not an edit either.
    const edits = yield* changesBetween(repository, [merged, result])
    const differences = yield* Effect.forEach(parents, (parent) =>
      Effect.map(changesBetween(repository, [parent, result]), (changes) => new Set(changes.map(({ path }) => path)))
    )
    const taken = edits.filter(
      ({ path }) => conflicts.has(toLatin1(repository.prefix) + path) && differences.some((paths) => !paths.has(path))
    )
    return yield* withEntries(
      repository,
      merged,
      taken.map(({ path, after }) => [path, after])
    )
  })
