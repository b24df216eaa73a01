import * as Context from "effect/Context"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { Covenant } from "../../Covenant.js"
import { Memory } from "../../Memory.js"
import { misspeltOption } from "../core/options.js"
import type { Engine } from "./engine.js"
import { unavailable } from "./failures.js"
import { type CheckRequest, parseTimeout, type SearchRequest, unlessRefused } from "./requests.js"

interface Defaults {
  readonly executable?: string | undefined
  readonly timeout?: Duration.DurationInput | undefined
}

/**
 * Builds both services on one engine. A call's own options override the layer's `defaults`, whose valid names are in
 * `known`. Building a layer cannot fail, so a mistake in the defaults makes every call fail instead.
 */
export const servicesOver = (
  engine: Engine,
  defaults: Defaults = {},
  known: ReadonlyArray<string> = []
): Context.Context<Covenant | Memory> => {
  const spelled = unlessRefused(misspeltOption(defaults, known), defaults.timeout)
  const timeout = Either.flatMap(spelled, parseTimeout)
  if (Either.isLeft(timeout)) {
    return Context.make(Covenant, { check: () => Effect.fail(timeout.left) }).pipe(
      Context.add(Memory, { search: () => Effect.fail(unavailable(timeout.left)) })
    )
  }
  const withDefaults = <Request extends CheckRequest | SearchRequest>(request: Request): Request => ({
    ...request,
    executable: request.executable ?? defaults.executable,
    timeout: request.timeout ?? timeout.right
  })
  return Context.make(Covenant, { check: (request) => Effect.suspend(() => engine.check(withDefaults(request))) }).pipe(
    Context.add(Memory, { search: (request) => engine.search(withDefaults(request)) })
  )
}
