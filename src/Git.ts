/**
 * Produces diffs for `checkChangeSet`, with paths relative to the root.
 *
 * No git setting, variable or attribute changes their text, and nothing is written to the repository. A moved file
 * is a deletion and a creation, so its content is judged in its new place. A failure of git is Unjudged, never an
 * empty diff.
 *
 * @since 0.1.0
 */
import * as Effect from "effect/Effect"
import { diffTrees, withRepository } from "./internal/workspace/git/repository.js"
import { headTree, rangeTrees, stagedTree } from "./internal/workspace/git/trees.js"
import { diffWorkingTree } from "./internal/workspace/git/workingTree.js"
import type { Unjudged } from "./Verdict.js"

/**
 * @since 0.1.0
 * @category models
 */
export interface Options {
  /** The top of a work tree, or any folder in one. Changes outside it are left out. */
  readonly repoRoot: string
}

/**
 * From `HEAD` to the files on disk, with every untracked file that no `.gitignore` excludes.
 *
 * @since 0.1.0
 * @category diffs
 */
export const workingTree = ({ repoRoot }: Options): Effect.Effect<Uint8Array, Unjudged> =>
  Effect.withSpan(diffWorkingTree(repoRoot), "Git.workingTree")

/**
 * From `HEAD` to the index: what a commit would record now.
 *
 * @since 0.1.0
 * @category diffs
 */
export const staged = ({ repoRoot }: Options): Effect.Effect<Uint8Array, Unjudged> =>
  withRepository(repoRoot, "committing", (repository) =>
    Effect.flatMap(Effect.zip(headTree(repository), stagedTree(repository)), (trees) => diffTrees(repository, trees))
  ).pipe(Effect.withSpan("Git.staged"))

/**
 * From `A` to `B` for `A..B`, or from their merge base to `B` for `A...B`. An omitted side is `HEAD`.
 *
 * @since 0.1.0
 * @category diffs
 */
export const range = (options: Options & { readonly range: string }): Effect.Effect<Uint8Array, Unjudged> =>
  withRepository(options.repoRoot, "usual", (repository) =>
    Effect.flatMap(rangeTrees(repository, options.range), (trees) => diffTrees(repository, trees))
  ).pipe(Effect.withSpan("Git.range"))
