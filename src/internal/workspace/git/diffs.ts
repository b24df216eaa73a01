// Turns a patch into the diff that `Git` hands out: made within a deadline, and tied to the files that rules read.
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { Unjudged } from "../../../Verdict.js"
import { filePath, optionsChecker } from "../../core/options.js"
import { optional, type Shape } from "../../core/shape.js"
import { exactPatches } from "../../engine/diff/exactPatches.js"
import { timedOut, unjudged } from "../../verbs/failures.js"
import { attachFileVersions } from "../../verbs/fileVersions.js"
import { parseTimeout } from "../../verbs/requests.js"
import { versionsIn } from "./boundFiles.js"
import { hasBinaryFile, type Patch, withoutBinaryMarks } from "./patch.js"
import { ensureRootIsSeen, type IndexChoice, type Repository, withRepository } from "./repository.js"
import { stagedTree } from "./trees.js"

/** The options that every function shares, once checked. */
export interface GitRequest {
  readonly repoRoot: string
  readonly configLayer?: string | undefined
  readonly timeout: Duration.Duration | undefined
}

export const gitRequest = (
  options: Omit<GitRequest, "timeout"> & { readonly timeout?: unknown },
  ownFields: Readonly<Record<string, Shape>> = {}
): Effect.Effect<GitRequest, Unjudged> =>
  Effect.suspend(() => {
    const refusal = optionsChecker({ repoRoot: filePath, configLayer: optional(filePath), ...ownFields }, ["timeout"])(
      options
    )
    if (refusal !== undefined) return Effect.fail(unjudged(refusal))
    const timeout = parseTimeout(options.timeout)
    return timeout._tag === "Left"
      ? Effect.fail(timeout.left)
      : Effect.succeed({ repoRoot: options.repoRoot, configLayer: options.configLayer, timeout: timeout.right })
  })

const gitTimedOut = (timeout: Duration.Duration): Unjudged => {
  const deadline = `git gave no answer within the deadline of ${Duration.format(timeout)}`
  return new Unjudged({ kind: "Timeout", reason: `${deadline}; a filter named in .gitattributes can hang it` })
}

export const inRepository = <A>(
  { repoRoot, timeout }: GitRequest,
  index: IndexChoice,
  use: (repository: Repository) => Effect.Effect<A, Unjudged>
): Effect.Effect<A, Unjudged> => {
  const work = withRepository(repoRoot, index, (repository) =>
    Effect.flatMap(ensureRootIsSeen(repository), () => use(repository))
  )
  if (timeout === undefined) return work
  // The work has a fiber of its own, so the deadline holds under an uninterruptible caller too.
  return Effect.timeoutFail(Effect.interruptible(work), { duration: timeout, onTimeout: () => gitTimedOut(timeout) })
}

/** Refuses a patch that lacks lines which a rule would read. */
const meetRuleNeeds = Effect.fnUntraced(function* (
  { repoRoot, configLayer, timeout = Duration.infinity }: GitRequest,
  patch: Patch
) {
  // Loaded late, since a program that only makes diffs needs no config reader.
  const { ruleNeeds } = yield* Effect.promise(() => import("./ruleNeeds.js"))
  const needs = ruleNeeds(repoRoot, configLayer, patch, Duration.toMillis(timeout))
  if (needs === undefined) return yield* Effect.fail(timedOut(timeout))
  const { unmet } = needs
  if (unmet === undefined) return needs
  const cause = `${JSON.stringify(unmet.path)} is too large for the rule '${unmet.rule}' to read (past 64 MiB)`
  const reason = `${cause}: add it to .gitignore, or leave it out of that rule's scope`
  return yield* Effect.fail(new Unjudged({ kind: "TooLarge", reason }))
})

/** A patch, and the version of the files that it leads to. */
type Made = readonly [patch: Patch, end: "disk" | "index" | { readonly tree: string }]

export const makeDiff = (
  request: GitRequest,
  index: IndexChoice,
  make: (repository: Repository) => Effect.Effect<Made, Unjudged>
): Effect.Effect<Uint8Array, Unjudged> =>
  inRepository(request, index, (repository) =>
    Effect.gen(function* () {
      const [patch, end] = yield* make(repository)
      const repoRoot = repository.root
      // Asked now, since a copy of the bytes is tied to nothing, and again at the check, which may add a layer.
      const lacksLines = patch.unread.length > 0 || hasBinaryFile(patch)
      const needs = lacksLines ? yield* meetRuleNeeds({ ...request, repoRoot }, patch) : undefined
      const bytes = needs === undefined ? patch.bytes : withoutBinaryMarks(patch, needs.wantedByPath)
      exactPatches.add(bytes)
      if (end === "disk" && patch.unread.length === 0) return bytes

      // The scratch repository is gone by the time of the check, and the user's index may have moved on.
      const indexThen = end === "index" ? { copy: repository.index } : "usual"
      return attachFileVersions(bytes, ({ configLayer, timeout = request.timeout }) =>
        Effect.flatMap(meetRuleNeeds({ repoRoot, configLayer, timeout }, patch), ({ boundFiles }) => {
          if (end === "disk" || boundFiles.length === 0) return Effect.succeed({})
          return inRepository({ repoRoot, timeout }, indexThen, (again) =>
            Effect.flatMap(end === "index" ? stagedTree(again) : Effect.succeed(end.tree), (tree) =>
              versionsIn(again, tree, boundFiles)
            )
          )
        })
      )
    })
  )
