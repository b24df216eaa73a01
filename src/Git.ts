/**
 * Produces diffs for `checkChangeSet`, with paths relative to the root.
 *
 * No git setting, variable or attribute can change the format of these diffs. No hook runs, and nothing is written to
 * the repository. If git fails, the result is Unjudged, never an empty diff. Each diff holds everything that the rules
 * need, so a copy of it gets the same verdict.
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
import { withoutOwnFiles } from "./internal/workspace/git/ownFiles.js"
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
  /** The config layer that the check will use. It is needed here because its rules decide what the diff must hold. */
  readonly configLayer?: string | undefined
  /** When this deadline passes, git and every process that it started are killed. By default there is no deadline. */
  readonly timeout?: Duration.DurationInput | undefined
}

/**
 * @since 0.1.0
 * @category models
 */
export interface Commit {
  readonly id: string
  /** The first line of the commit's message. */
  readonly subject: string
  /** The commit's changes. The diff is made only when this effect runs, so a long range need not fit in memory. */
  readonly diff: Effect.Effect<Uint8Array, Unjudged>
}

const diffToDisk = (request: GitRequest, revision?: string): Effect.Effect<Uint8Array, Unjudged> =>
  makeDiff(request, "usual", (repository) =>
    Effect.map(patchToDisk(repository, { since: revision, configLayer: request.configLayer }), (patch) => ({
      patch,
      followsBranch: revision === undefined
    }))
  )

/**
 * The diff from `HEAD` to the files on disk, including every untracked file that no `.gitignore` excludes. During a
 * merge, the changes that come from the merge are left out.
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
 * The diff from the merge base of `HEAD` and the revision to the files on disk. It covers both commits and uncommitted
 * work.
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
 * The diff from `HEAD` to the index, which is what a commit would record now. During a merge, the changes that come
 * from the merge are left out.
 *
 * @since 0.1.0
 * @category diffs
 */
export const staged = (options: Options): Effect.Effect<Uint8Array, Unjudged> =>
  Effect.flatMap(gitRequest(options), (request) =>
    makeDiff(request, "committing", (repository) =>
      Effect.gen(function* () {
        const to = yield* stagedTree(repository)
        const start = yield* startingTree(repository, yield* parentsInHook(repository), to)
        const from = yield* withoutOwnFiles(repository, request.configLayer, [start, to])
        return { patch: yield* patchBetween(repository, [from, to]), to, followsBranch: true }
      })
    )
  ).pipe(Effect.withSpan("Git.staged"))

/**
 * The diff from `A` to `B` for `A..B`, or from their merge base to `B` for `A...B`. An omitted side is `HEAD`.
 *
 * @since 0.1.0
 * @category diffs
 */
export const range = (options: Options & { readonly range: string }): Effect.Effect<Uint8Array, Unjudged> =>
  Effect.flatMap(gitRequest(options, { range: argument }), (request) =>
    makeDiff(request, "usual", (repository) =>
      Effect.gen(function* () {
        const trees = yield* rangeTrees(repository, options.range)
        return { patch: yield* patchBetween(repository, trees), to: trees[1] }
      })
    )
  ).pipe(Effect.withSpan("Git.range"))

const diffOfCommit = (request: GitRequest, id: string): Effect.Effect<Uint8Array, Unjudged> =>
  makeDiff(request, "usual", (repository) =>
    Effect.gen(function* () {
      const from = yield* startingTree(repository, yield* parentsOf(repository, id), id)
      return { patch: yield* patchBetween(repository, [from, id]), to: id }
    })
  ).pipe(Effect.withSpan("Git.commitDiff"))

/**
 * Lists the commits that `B` has and `A` lacks, oldest first, for both `A..B` and `A...B`. The diff of a merge commit
 * holds only the edits that were made on top of git's automatic merge.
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
