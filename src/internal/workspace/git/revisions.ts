// Resolves ranges and revisions to commits.
import * as Effect from "effect/Effect"
import type { Unjudged } from "../../../Verdict.js"
import { invalidInput } from "../../verbs/failures.js"
import type { Repository } from "./repository.js"
import { fromLatin1 } from "./run.js"
import { readBase } from "./state/read.js"
import { asId, changesBetween, explainedBy, resolveRevision, type TreePair } from "./trees.js"

const resolveRange = Effect.fnUntraced(function* (repository: Repository, range: string) {
  const [, left, dots, right] = /^(.*?)(\.\.\.?)(.*)$/.exec(range) ?? []
  if (!left && !right) return yield* Effect.fail(invalidInput(`the range '${range}' is neither A..B nor A...B`))
  const from = yield* resolveRevision(repository, left || "HEAD")
  const to = yield* resolveRevision(repository, right || "HEAD")
  return { from, to, startsAtMergeBase: dots === "..." }
})

const mergeBase = ({ git }: Repository, commits: ReadonlyArray<string>, written: string) =>
  Effect.mapError(
    asId(git(["merge-base", ...commits])),
    explainedBy(`cannot find a merge base for '${written}' (a shallow clone needs more history)`)
  )

export const rangeTrees = (repository: Repository, range: string): Effect.Effect<TreePair, Unjudged> =>
  Effect.gen(function* () {
    const { from, to, startsAtMergeBase } = yield* resolveRange(repository, range)
    return [startsAtMergeBase ? yield* mergeBase(repository, [from, to], range) : from, to] as const
  })

/** Returns the merge base of the revision and a commit that has these parents. */
export const forkPoint = (
  repository: Repository,
  revision: string,
  parents: ReadonlyArray<string>
): Effect.Effect<string, Unjudged> =>
  Effect.flatMap(resolveRevision(repository, revision), (id) =>
    parents.length === 0
      ? Effect.fail(invalidInput(`the branch has no commit yet, so it shares none with '${revision}'`))
      : mergeBase(repository, [id, ...parents], revision)
  )

/** Lists the commits that the range's end has and its start lacks. Each comes after its parents. */
export const commitsOf = (
  repository: Repository,
  range: string
): Effect.Effect<Array<{ readonly id: string; readonly subject: string }>, Unjudged> =>
  Effect.gen(function* () {
    const { from, to } = yield* resolveRange(repository, range)
    const list = ["rev-list", "--reverse", "--date-order", "--encoding=UTF-8", "--format=%s%x00"]
    // Given a tree or a blob, git would list nothing.
    const output = yield* repository.git([...list, `^${from}^{commit}`, `${to}^{commit}`, "--"])
    return Array.from(output.matchAll(/commit (\w+)\n([^\0]*)\0/g), ([, id, subject]) => ({
      id: id!,
      subject: fromLatin1(subject!)
    }))
  })

/** Reads the parents from the commit object itself, because a shallow clone shows its oldest commits as having none. */
export const parentsOf = ({ git, blank }: Repository, commit: string): Effect.Effect<Array<string>, Unjudged> =>
  Effect.gen(function* () {
    const [header = ""] = (yield* git(["cat-file", "commit", commit])).split("\n\n", 1)
    const parents = [...(header.match(/(?<=\nparent )\w+/g) ?? [])]
    if (!(yield* blank(["cat-file", "--batch-check"], { stdin: parents.join("\n") })).includes("missing"))
      return parents
    return yield* Effect.fail(invalidInput(`a parent of ${commit} is missing: a shallow clone needs more history`))
  })

/**
 * Lists the paths that the commits of `HEAD` have changed since the base branch. Without a base branch there are none.
 */
export const changedOnBranch = (repository: Repository): Effect.Effect<Array<string>, Unjudged> =>
  Effect.gen(function* () {
    const { git, head } = repository
    const base = yield* readBase(git, undefined)
    const fork = base && head && (yield* asId(git(["merge-base", base, head], { accept: [1] })))
    return fork ? (yield* changesBetween(repository, [fork, head!])).map(({ path }) => fromLatin1(path)) : []
  })
