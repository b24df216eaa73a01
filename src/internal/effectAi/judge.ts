// The two steps before a handler. Whatever goes wrong in either is a refusal.
import type { Prompt } from "@effect/ai/Prompt"
import type * as Tool from "@effect/ai/Tool"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import * as Covenant from "../../Covenant.js"
import type { CovenantInput } from "../../CovenantInput.js"
import type * as Evidence from "../../Evidence.js"
import { Blocked, Unjudged, type Upheld } from "../../Verdict.js"
import { timedOut } from "../protocol.js"
import { parseTimeout } from "../requests.js"
import { sessionOf } from "./session.js"

export const defaultTimeout: Duration.DurationInput = "30 seconds"

export type AnyMapping = (params: unknown, call: Evidence.Options) => Effect.Effect<CovenantInput, unknown>

export interface Settings extends Covenant.Options {
  readonly actor?: CovenantInput["actor"]
  readonly history?: Effect.Effect<Prompt> | undefined
}

// A mapping has no deadline of its own, and neither has a `Covenant` service that a user wrote.
const inTime = <A, E, R>(self: Effect.Effect<A, E, R>, { timeout }: Settings): Effect.Effect<A, E | Unjudged, R> =>
  Effect.flatMap(parseTimeout(timeout ?? defaultTimeout), (duration) =>
    Effect.timeoutFail(Effect.interruptible(self), { duration: duration!, onTimeout: () => timedOut(duration!) })
  )

const refusalOf = (tool: Tool.Any, error: unknown): Blocked | Unjudged => {
  if (error instanceof Blocked || error instanceof Unjudged) return error
  const cause = Predicate.hasProperty(error, "message") && error.message ? error.message : error
  return new Unjudged({ kind: "InvalidInput", reason: `cannot tell what ${tool.name} would do: ${String(cause)}` })
}

export const describeCall = (
  tool: Tool.Any,
  mapping: AnyMapping,
  encoded: unknown,
  settings: Settings
): Effect.Effect<CovenantInput, Blocked | Unjudged> =>
  Effect.gen(function* () {
    const { actor, history, repoRoot } = settings
    const params = yield* Schema.decodeUnknown(Schema.make(tool.parametersSchema.ast))(encoded)
    const session = history && sessionOf(yield* history)
    return yield* mapping(params, { repoRoot, tool: tool.name, actor, session })
  }).pipe(
    Effect.catchAllDefect(Effect.fail),
    Effect.mapError((error) => refusalOf(tool, error)),
    (described) => inTime(described, settings)
  )

export const checkCall = (
  input: CovenantInput,
  settings: Settings
): Effect.Effect<Upheld, Blocked | Unjudged, Covenant.Covenant> =>
  inTime(Covenant.checkCovenant({ ...settings, input, timeout: settings.timeout ?? defaultTimeout }), settings)
