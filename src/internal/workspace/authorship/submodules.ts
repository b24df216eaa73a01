// A submodule that a teammate has added is not the agent's, and nor are the files that checking it out brings.
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type { Unjudged } from "../../../Verdict.js"
import { fromLatin1 } from "../git/run.js"
import { readingGit } from "../git/state/access.js"
import { repositoryAt } from "../git/state/place.js"
import type { Difference } from "../snapshot/compare.js"
import { nameOf, parentOf } from "../snapshot/paths.js"
import type { Repository } from "./repository.js"
import type { Move } from "./workingEdits.js"

const submoduleMode = "160000"

/** The folders of the submodules that git has added or removed by moving `HEAD`. */
export const movedSubmodules = ({ toRoot }: Repository, moves: ReadonlyMap<string, Move>): Array<string> =>
  [...moves]
    .filter(
      ([, { from, to, isAuthored }]) =>
        !isAuthored && [...from.sides, ...to.sides].some((side) => side?.mode === submoduleMode)
    )
    .flatMap(([path]) => toRoot(path) ?? [])

/**
 * The folders in which the step has checked out a submodule, exactly at the commit that `HEAD` names for it. A commit
 * or a staged change that names another one is judged as any other edit.
 */
export const checkedOutSubmodules = (
  { git, place, fromRoot }: Repository,
  differences: ReadonlyArray<Difference>,
  deadline: Duration.Duration
): Effect.Effect<Array<string>, Unjudged> =>
  Effect.filter(
    differences
      .filter(({ path, before }) => before === undefined && nameOf(path) === ".git")
      .map(({ path }) => parentOf(path)),
    Effect.fnUntraced(function* (folder: string) {
      const path = fromLatin1(fromRoot(folder))
      const inner = folder === "" ? undefined : repositoryAt(`${place.top}/${path}`)
      if (inner === undefined) return false
      const inSubmodule = readingGit(inner, deadline)
      const named = yield* git(["rev-parse", "--quiet", "--verify", `HEAD:${path}`], { accept: [1] })
      const checkedOut = yield* inSubmodule(["rev-parse", "--quiet", "--verify", "HEAD"], { accept: [1] })
      return named !== "" && named === checkedOut && (yield* inSubmodule(["status", "--porcelain", "--ignored"])) === ""
    })
  )
