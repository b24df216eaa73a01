/**
 * Asks whether tool calls, or a diff, are within the project's rules.
 *
 * @since 0.1.0
 */
import * as Context from "effect/Context"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { dual } from "effect/Function"
import * as Layer from "effect/Layer"
import * as Predicate from "effect/Predicate"
import type { CovenantInput } from "./CovenantInput.js"
import type { ExecutableResolver } from "./ExecutableResolver.js"
import { observed } from "./internal/verbs/observed.js"
import { processEngine } from "./internal/verbs/processEngine.js"
import { crashed } from "./internal/verbs/failures.js"
import { withFileVersions } from "./internal/verbs/fileVersions.js"
import { collectingReceipts, type Receipt } from "./internal/verbs/receipts.js"
import { type CheckRequest, checkRequest } from "./internal/verbs/requests.js"
import type { Spawner } from "./Spawner.js"
import { type Blocked, Unjudged, type Upheld, type Verdict } from "./Verdict.js"

export type { CheckRequest as Request }

/**
 * @since 0.1.0
 * @category models
 */
export interface Service {
  readonly check: (request: CheckRequest) => Effect.Effect<Upheld, Blocked | Unjudged>
}

/**
 * The judge. `Embedded.layer` and `NodePdks.layer` each provide one.
 *
 * @since 0.1.0
 * @category services
 */
export class Covenant extends Context.Tag("polydeukes-effect/Covenant")<Covenant, Service>() {}

/**
 * A judge that runs `pdks` through a resolver and a spawner of your choice.
 *
 * @since 0.1.0
 * @category layers
 */
export const layer: Layer.Layer<Covenant, never, ExecutableResolver | Spawner> = Layer.effect(
  Covenant,
  Effect.map(processEngine, ({ check }) => ({ check }))
)

/**
 * @since 0.1.0
 * @category models
 */
export interface Options {
  /** The folder that holds the config. A relative path starts at the caller's working directory. */
  readonly repoRoot: string
  /** `"block"` by default. Under `"advise"`, a broken rule is Upheld with an advisory. */
  readonly enforce?: "block" | "advise" | undefined
  /** A second file of disciplines, relative to the root. */
  readonly configLayer?: string | undefined
  /** The file to which telemetry rows are appended, relative to the root. */
  readonly telemetryPath?: string | undefined
  /** The path of `pdks`, relative to the caller's working directory. The embedded engine refuses this option. */
  readonly executable?: string | undefined
  /** The deadline of the check. If neither the call nor the layer sets one, there is none. */
  readonly timeout?: Duration.DurationInput | undefined
}

const makeVerb = <Subject extends "input" | "diff">(verb: string, subject: Subject) => {
  const observe = observed(`Covenant.${verb}`, verb)
  return (options: Options & Record<Subject, unknown>): Effect.Effect<Upheld, Blocked | Unjudged, Covenant> =>
    Effect.flatMap(Covenant, (covenant) =>
      Effect.suspend(() => checkRequest(options, subject)).pipe(
        Effect.flatMap(withFileVersions),
        Effect.flatMap((request) => covenant.check(request)),
        Effect.catchAllDefect((defect) => Effect.fail(crashed(defect))),
        observe
      )
    )
}

/**
 * Judges proposed tool calls.
 *
 * @example
 * ```ts
 * import { Effect } from "effect"
 * import { checkCovenant } from "polydeukes-effect"
 *
 * const input = {
 *   toolCalls: [{ name: "bash", args: { command: "rm -r migrations" } }],
 *   subagentSpawns: [],
 *   userMessages: [],
 *   tools: { mutating: [], shell: ["bash"], commandArgs: ["command"] }
 * }
 *
 * export const answer = checkCovenant({ repoRoot: ".", input }).pipe(
 *   Effect.as("go ahead"),
 *   Effect.catchTag("Blocked", ({ reason }) => Effect.succeed(`refused: ${reason}`))
 * )
 * ```
 *
 * @since 0.1.0
 * @category verbs
 */
export const checkCovenant: (
  options: Options & { readonly input: CovenantInput }
) => Effect.Effect<Upheld, Blocked | Unjudged, Covenant> = makeVerb("checkCovenant", "input")

/**
 * Judges a unified diff. The `Git` module produces one.
 *
 * @example
 * ```ts
 * import { Effect } from "effect"
 * import { checkChangeSet } from "polydeukes-effect"
 * import * as Git from "polydeukes-effect/Git"
 *
 * export const review = Git.staged({ repoRoot: "." }).pipe(
 *   Effect.flatMap((diff) => checkChangeSet({ repoRoot: ".", diff })),
 *   Effect.tapErrorTag("Blocked", ({ reason }) => Effect.logError(reason))
 * )
 * ```
 *
 * @since 0.1.0
 * @category verbs
 */
export const checkChangeSet: (
  options: Options & { readonly diff: string | Uint8Array }
) => Effect.Effect<Upheld, Blocked | Unjudged, Covenant> = makeVerb("checkChangeSet", "diff")

/** Causes a type error unless the check can still fail with both Blocked and Unjudged. */
type Unhandled<E> = [Blocked | Unjudged] extends [E]
  ? unknown
  : { readonly "handle Blocked and Unjudged after guard, not before": never }

/**
 * Runs the action only after the check is Upheld. A check whose refusal was already handled does not compile.
 *
 * @example
 * ```ts
 * import { Effect } from "effect"
 * import { checkChangeSet, guard } from "polydeukes-effect"
 *
 * export const apply = (diff: string, applyPatch: Effect.Effect<void>) =>
 *   applyPatch.pipe(
 *     guard(checkChangeSet({ repoRoot: ".", diff })),
 *     Effect.catchTag("Blocked", ({ reason }) => Effect.logWarning(reason))
 *   )
 * ```
 *
 * @since 0.1.0
 * @category combinators
 */
export const guard: {
  <E2, R2>(
    check: Effect.Effect<Upheld, E2, R2> & Unhandled<E2>
  ): <A, E, R>(action: Effect.Effect<A, E, R>) => Effect.Effect<A, E | E2, R | R2>
  <A, E, R, E2, R2>(
    action: Effect.Effect<A, E, R>,
    check: Effect.Effect<Upheld, E2, R2> & Unhandled<E2>
  ): Effect.Effect<A, E | E2, R | R2>
} = dual(2, <A, E, R, E2, R2>(action: Effect.Effect<A, E, R>, check: Effect.Effect<unknown, E2, R2>) =>
  Effect.suspend(() => {
    const receipts: Array<Receipt> = []
    // The tag is checked again at run time, for plain JavaScript and for casts.
    return Effect.flatMap(collectingReceipts(check, receipts), (outcome): Effect.Effect<A, E | Unjudged, R> =>
      Predicate.isTagged(outcome, "Upheld")
        ? receipts.reduce((inner, { around }) => around?.(inner) ?? inner, action)
        : Effect.fail(
            new Unjudged({ kind: "InvalidInput", reason: "guard needs a check that succeeds only with Upheld" })
          )
    )
  })
)

/**
 * The three outcomes as one value, for exhaustive matching. Any other error stays an error.
 *
 * @example
 * ```ts
 * import { Effect, Match } from "effect"
 * import { checkChangeSet, verdict } from "polydeukes-effect"
 *
 * export const exitCode = (diff: string) =>
 *   verdict(checkChangeSet({ repoRoot: ".", diff })).pipe(
 *     Effect.map((outcome) => Match.valueTags(outcome, { Upheld: () => 0, Blocked: () => 2, Unjudged: () => 3 }))
 *   )
 * ```
 *
 * @since 0.1.0
 * @category combinators
 */
export const verdict = <E, R>(
  check: Effect.Effect<Upheld, E, R>
): Effect.Effect<Verdict, Exclude<E, Blocked | Unjudged>, R> =>
  Effect.catchIf(
    check,
    (error): error is E & (Blocked | Unjudged) =>
      Predicate.isTagged(error, "Blocked") || Predicate.isTagged(error, "Unjudged"),
    Effect.succeed
  ) as Effect.Effect<Verdict, Exclude<E, Blocked | Unjudged>, R>
