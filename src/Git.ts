/**
 * Produces diffs for `checkChangeSet`, with paths relative to the root.
 *
 * No git setting, variable or attribute changes their form, no hook runs, and nothing is written to the repository. A
 * moved file is a deletion and a creation, so its content is judged in its new place. A failure of git is Unjudged,
 * never an empty diff.
 *
 * Pass a diff to `checkChangeSet` as it is. A copy of its bytes no longer tells rules to read the staged or committed
 * version of the files that they bind.
 *
 * @example
 * ```ts
 * import { Effect } from "effect"
 * import { checkChangeSet } from "polydeukes-effect"
 * import * as Embedded from "polydeukes-effect/Embedded"
 * import * as Git from "polydeukes-effect/Git"
 *
 * export const beforeCommit = Git.staged({ repoRoot: ".", timeout: "30 seconds" }).pipe(
 *   Effect.flatMap((diff) => checkChangeSet({ repoRoot: ".", diff })),
 *   Effect.as("ready to commit"),
 *   Effect.catchTag("Blocked", ({ reason }) => Effect.succeed(`refused: ${reason}`)),
 *   Effect.provide(Embedded.layer)
 * )
 * ```
 *
 * @since 0.1.0
 */
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { argument } from "./internal/core/options.js"
import { type GitRequest, gitRequest, inRepository, makeDiff } from "./internal/workspace/git/diffs.js"
import { parentsInHook, startingTree } from "./internal/workspace/git/merges.js"
import { patchBetween } from "./internal/workspace/git/patch.js"
import { commitsOf, parentsOf, rangeTrees } from "./internal/workspace/git/revisions.js"
import { stagedTree } from "./internal/workspace/git/trees.js"
import { patchToDisk } from "./internal/workspace/git/workingTree.js"
import type { Unjudged } from "./Verdict.js"

/**
 * @since 0.1.0
 * @category models
 */
export interface Options {
  /** The top of a work tree, or any folder in one. Changes outside it are left out. */
  readonly repoRoot: string
  /** The layer that the check will use. Its rules, like the config's, decide how binary and huge files are shown. */
  readonly configLayer?: string | undefined
  /** When it passes, git and whatever git started are killed. Without one there is no deadline. */
  readonly timeout?: Duration.DurationInput | undefined
}

/**
 * @since 0.1.0
 * @category models
 */
export interface Commit {
  readonly id: string
  /** The first line of its message. */
  readonly subject: string
  /** What the commit adds to its parents. It is made when it is run, so a long range need not fit in memory. */
  readonly diff: Effect.Effect<Uint8Array, Unjudged>
}

const diffToDisk = (request: GitRequest, revision?: string): Effect.Effect<Uint8Array, Unjudged> =>
  makeDiff(request, "usual", (repository) => Effect.map(patchToDisk(repository, revision), (patch) => [patch, "disk"]))

/**
 * From `HEAD` to the files on disk, with every untracked file that no `.gitignore` excludes. During a merge, what the
 * merge brings is left out.
 *
 * @since 0.1.0
 * @category diffs
 */
export const workingTree = (options: Options): Effect.Effect<Uint8Array, Unjudged> =>
  gitRequest(options).pipe(
    Effect.flatMap((request) => diffToDisk(request)),
    Effect.withSpan("Git.workingTree")
  )

/**
 * Commits and uncommitted work together: from the last commit that `HEAD` shares with the revision to the files on
 * disk.
 *
 * @since 0.1.0
 * @category diffs
 */
export const since = (options: Options & { readonly revision: string }): Effect.Effect<Uint8Array, Unjudged> =>
  gitRequest(options, { revision: argument }).pipe(
    Effect.flatMap((request) => diffToDisk(request, options.revision)),
    Effect.withSpan("Git.since")
  )

/**
 * From `HEAD` to the index: what a commit would record now. During a merge, what the merge brings is left out.
 *
 * @since 0.1.0
 * @category diffs
 */
export const staged = (options: Options): Effect.Effect<Uint8Array, Unjudged> =>
  Effect.flatMap(gitRequest(options), (request) =>
    makeDiff(request, "committing", (repository) =>
      Effect.gen(function* () {
        const to = yield* stagedTree(repository)
        const from = yield* startingTree(repository, yield* parentsInHook(repository), to)
        return [yield* patchBetween(repository, [from, to]), "index"] as const
      })
    )
  ).pipe(Effect.withSpan("Git.staged"))

/**
 * From `A` to `B` for `A..B`, or from their merge base to `B` for `A...B`. An omitted side is `HEAD`.
 *
 * @since 0.1.0
 * @category diffs
 */
export const range = (options: Options & { readonly range: string }): Effect.Effect<Uint8Array, Unjudged> =>
  Effect.flatMap(gitRequest(options, { range: argument }), (request) =>
    makeDiff(request, "usual", (repository) =>
      Effect.gen(function* () {
        const trees = yield* rangeTrees(repository, options.range)
        return [yield* patchBetween(repository, trees), { tree: trees[1] }] as const
      })
    )
  ).pipe(Effect.withSpan("Git.range"))

const diffOfCommit = (request: GitRequest, id: string): Effect.Effect<Uint8Array, Unjudged> =>
  makeDiff(request, "usual", (repository) =>
    Effect.gen(function* () {
      const from = yield* startingTree(repository, yield* parentsOf(repository, id), id)
      return [yield* patchBetween(repository, [from, id]), { tree: id }] as const
    })
  ).pipe(Effect.withSpan("Git.commitDiff"))

/**
 * The commits that `B` has and `A` lacks, oldest first, for `A..B` and `A...B` alike. A merge's diff holds only what
 * was edited on top of merging its parents.
 *
 * @example
 * ```ts
 * import { Effect } from "effect"
 * import { checkChangeSet, verdict } from "polydeukes-effect"
 * import * as Git from "polydeukes-effect/Git"
 *
 * export const review = Effect.gen(function* () {
 *   for (const commit of yield* Git.commits({ repoRoot: ".", range: "main..HEAD" })) {
 *     const outcome = yield* verdict(checkChangeSet({ repoRoot: ".", diff: yield* commit.diff }))
 *     yield* Effect.log(`${commit.subject}: ${outcome._tag}`)
 *   }
 * })
 * ```
 *
 * @since 0.1.0
 * @category diffs
 */
export const commits = (
  options: Options & { readonly range: string }
): Effect.Effect<ReadonlyArray<Commit>, Unjudged> =>
  Effect.flatMap(gitRequest(options, { range: argument }), (request) =>
    inRepository(request, "usual", (repository) =>
      Effect.map(commitsOf(repository, options.range), (found) =>
        found.map((commit) => ({ ...commit, diff: diffOfCommit({ ...request, repoRoot: repository.root }, commit.id) }))
      )
    )
  ).pipe(Effect.withSpan("Git.commits"))
