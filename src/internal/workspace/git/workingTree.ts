import * as Effect from "effect/Effect"
import type { Unjudged } from "../../../Verdict.js"
import { invalidInput } from "../../verbs/failures.js"
import { nextParents, startingTree } from "./merges.js"
import { type Patch, patchBetween } from "./patch.js"
import { type Repository, withRepository } from "./repository.js"
import { forkPoint } from "./revisions.js"
import { stageEverything } from "./staging.js"
import { stagedTree } from "./trees.js"

/**
 * To the files on disk, from the last commit or from where the branch left `since`. A submodule or nested repository
 * adds its own uncommitted changes, which the outer one cannot see.
 */
export const patchToDisk = (
  repository: Repository,
  since?: string,
  shownUnder: string = ""
): Effect.Effect<Patch, Unjudged> =>
  Effect.gen(function* () {
    // From a submodule whose `.git` is damaged, git finds the outer repository again.
    if (!repository.isInWorkTree || (shownUnder !== "" && repository.prefix !== "")) {
      return yield* Effect.fail(invalidInput(`git finds no work tree at ${repository.root}`))
    }
    const [parents, { nested, unread }] = yield* Effect.all([nextParents(repository), stageEverything(repository)], {
      concurrency: "unbounded"
    })
    const to = yield* stagedTree(repository)
    const from = yield* since === undefined
      ? startingTree(repository, parents, to)
      : forkPoint(repository, since, parents)
    const patches = [yield* patchBetween(repository, [from, to], shownUnder)]
    for (const folder of nested) {
      const patchInside = (inner: Repository) => patchToDisk(inner, undefined, shownUnder + folder)
      patches.push(yield* withRepository(`${repository.root}/${folder}`, "usual", patchInside))
    }
    return {
      bytes: Buffer.concat(patches.map(({ bytes }) => bytes)),
      paths: patches.flatMap(({ paths }) => paths),
      unread: [...unread.map((path) => shownUnder + path), ...patches.flatMap((patch) => patch.unread)]
    }
  })
