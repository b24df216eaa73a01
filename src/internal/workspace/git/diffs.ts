// The steps that all functions of `Git` share: validating the options, and opening the repository under a deadline.
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { Unjudged } from "../../../Verdict.js"
import { filePath, optionsChecker } from "../../core/options.js"
import { optional, type Shape } from "../../core/shape.js"
import { unjudged } from "../../verbs/failures.js"
import { parseTimeout } from "../../verbs/requests.js"
import { forRules, type Made } from "./forRules.js"
import { ensureRootIsSeen, type IndexChoice, type Repository, withRepository } from "./repository.js"

/** The validated options that all functions of `Git` share. */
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
  // The work runs in its own interruptible fiber, so the deadline holds even if the caller is uninterruptible.
  return Effect.timeoutFail(Effect.interruptible(work), { duration: timeout, onTimeout: () => gitTimedOut(timeout) })
}

export const makeDiff = (
  request: GitRequest,
  index: IndexChoice,
  make: (repository: Repository) => Effect.Effect<Made, Unjudged>
): Effect.Effect<Uint8Array, Unjudged> =>
  inRepository(request, index, (repository) =>
    Effect.flatMap(make(repository), (made) => forRules(repository, request.configLayer, made))
  )
