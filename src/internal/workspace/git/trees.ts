import * as Effect from "effect/Effect"
import { Unjudged } from "../../../Verdict.js"
import type { Repository } from "./repository.js"

const trimmed = Effect.map((output: string) => output.trim())

const resolve = ({ git }: Repository, revision: string): Effect.Effect<string, Unjudged> =>
  git(["rev-parse", "--verify", "--end-of-options", revision]).pipe(
    trimmed,
    // `^main` verifies too, as an exclusion.
    Effect.filterOrFail(
      (id) => /^[0-9a-f]+$/.test(id),
      () => new Unjudged({ kind: "InvalidInput", reason: "it is no single revision" })
    ),
    Effect.mapError(
      ({ kind, reason }) => new Unjudged({ kind, reason: `cannot find the revision '${revision}': ${reason}` })
    )
  )

/** Before the first commit, when `HEAD` names a branch that is yet to exist, this is the empty tree. */
export const headTree = (repository: Repository): Effect.Effect<string, Unjudged> =>
  Effect.catchAll(resolve(repository, "HEAD"), (error) =>
    Effect.gen(function* () {
      const branch = (yield* repository.git(["symbolic-ref", "HEAD"])).trim()
      if ((yield* repository.git(["for-each-ref", branch])) !== "") return yield* error
      return yield* trimmed(repository.blank(["mktree"]))
    })
  )

export const stagedTree = ({ git }: Repository): Effect.Effect<string, Unjudged> =>
  // A partial clone need not hold the blobs of unchanged files.
  Effect.mapError(trimmed(git(["write-tree", "--missing-ok"])), (error) =>
    error.reason.includes(": unmerged (")
      ? new Unjudged({ kind: error.kind, reason: "the index has unmerged files: resolve and add them first" })
      : error
  )

export const rangeTrees = (repository: Repository, range: string): Effect.Effect<readonly [string, string], Unjudged> =>
  Effect.gen(function* () {
    const [, left, dots, right] = /^(.*?)(\.\.\.?)(.*)$/.exec(range) ?? []
    if (!left && !right) {
      return yield* new Unjudged({ kind: "InvalidInput", reason: `the range '${range}' is neither A..B nor A...B` })
    }
    const from = yield* resolve(repository, left || "HEAD")
    const to = yield* resolve(repository, right || "HEAD")
    if (dots === "..") return [from, to]
    const base = yield* Effect.mapError(repository.git(["merge-base", from, to]), ({ kind, reason }) => {
      const advice = `cannot find a merge base for '${range}' (a shallow clone needs more history)`
      return new Unjudged({ kind, reason: `${advice}: ${reason}` })
    })
    return [base.trim(), to]
  })
