import type { SqlClient } from "@effect/sql/SqlClient"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { argument, optionsChecker } from "../../core/options.js"
import { refined, type Shape } from "../../core/shape.js"
import { parseTimeout } from "../../verbs/requests.js"
import { ReplayLogError } from "../error.js"
import { type Query, queryWithin } from "./database.js"

const defaultTimeout = "10 seconds"

export const chain: Shape = refined<string>(
  argument,
  (name) => name.length > 0 && name.length <= 255,
  ": must have 1 to 255 characters"
)

/** Checks a function's options, and gives the way to the database. */
export const queryFor = (
  options: { readonly timeout?: unknown },
  shapes: Readonly<Record<string, Shape>>
): Effect.Effect<Query, ReplayLogError, SqlClient> =>
  Effect.suspend(() => {
    const refusal = optionsChecker(shapes, ["timeout"])(options)
    if (refusal !== undefined) return Effect.fail(new ReplayLogError({ kind: "Io", reason: refusal.reason }))
    return Either.match(parseTimeout(options.timeout ?? defaultTimeout), {
      onLeft: ({ reason }) => Effect.fail(new ReplayLogError({ kind: "Io", reason })),
      onRight: (timeout) => queryWithin(timeout!)
    })
  })
