import * as Effect from "effect/Effect"
import type { Unjudged } from "../../../Verdict.js"
import { invalidInput } from "../../verbs/failures.js"
import { withProjectRules } from "../evidence/project.js"
import { nextParents, startingTree } from "./merges.js"
import { withoutOwnFiles } from "./ownFiles.js"
import { type Patch, patchBetween } from "./patch.js"
import { type Repository, withRepository } from "./repository.js"
import { forkPoint } from "./revisions.js"
import { stageEverything } from "./staging.js"
import { stagedTree } from "./trees.js"

/**
 * Makes the patch from the last commit to the files on disk. With `since`, it starts where the branch left that
 * revision. The uncommitted changes of each submodule or nested repository are added, because the outer repository
 * cannot see them.
 */
export const patchToDisk = (
  repository: Repository,
  { since, configLayer }: { readonly since?: string | undefined; readonly configLayer?: string | undefined },
  shownUnder: string = ""
): Effect.Effect<Patch, Unjudged> =>
  Effect.gen(function* () {
    // If a submodule's `.git` is damaged, git finds the outer repository instead, which must not be diffed again.
    if (!repository.isInWorkTree || (shownUnder !== "" && repository.prefix !== "")) {
      return yield* Effect.fail(invalidInput(`git finds no work tree at ${repository.root}`))
    }
    const [parents, { closed, nested, unread }] = yield* Effect.all(
      [nextParents(repository), stageEverything(repository)],
      {
        concurrency: "unbounded"
      }
    )
    // The rules are needed next, and can load while git writes the tree. The judge reports any fault in them.
    const loadRules = withProjectRules(repository.root, configLayer, ({ linksNear }) =>
      Effect.sync(() => linksNear([]))
    )
    const [to] = yield* Effect.all(
      [stagedTree(repository), shownUnder === "" ? Effect.ignore(loadRules) : Effect.void],
      {
        concurrency: "unbounded"
      }
    )
    const from = yield* since === undefined
      ? Effect.flatMap(startingTree(repository, parents, to), (start) =>
          withoutOwnFiles(repository, configLayer, [start, to])
        )
      : forkPoint(repository, since, parents)
    const patches = [yield* patchBetween(repository, [from, to], shownUnder)]
    for (const folder of nested) {
      const patchInside = (inner: Repository) => patchToDisk(inner, {}, shownUnder + folder)
      patches.push(yield* withRepository(`${repository.root}/${folder}`, "usual", patchInside))
    }
    return {
      bytes: Buffer.concat(patches.map(({ bytes }) => bytes)),
      paths: patches.flatMap(({ paths }) => paths),
      closed: [...closed.map((path) => shownUnder + path), ...patches.flatMap((patch) => patch.closed ?? [])],
      unread: [...unread.map((path) => shownUnder + path), ...patches.flatMap((patch) => patch.unread)]
    }
  })
