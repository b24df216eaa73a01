import type { SqlClient } from "@effect/sql/SqlClient"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { argument } from "../../core/options.js"
import { refined, type Shape } from "../../core/shape.js"
import { parseTimeout } from "../../verbs/requests.js"
import { ReplayLogError } from "../error.js"
import { checkLogOptions } from "../options.js"
import { type Query, queryWithin } from "./database.js"

const defaultTimeout = "10 seconds"

export const chainShape: Shape = refined<string>(
  argument,
  (name) => name.length > 0 && name.length <= 255,
  ": must have 1 to 255 characters"
)

/** Validates a function's options, and returns a `Query` that uses their timeout. */
export const queryFor = (
  options: { readonly timeout?: unknown },
  shapes: Readonly<Record<string, Shape>>
): Effect.Effect<Query, ReplayLogError, SqlClient> =>
  Effect.flatMap(checkLogOptions(options, shapes, ["timeout"]), () =>
    Either.match(parseTimeout(options.timeout ?? defaultTimeout), {
      onLeft: ({ reason }) => Effect.fail(new ReplayLogError({ kind: "Io", reason })),
      onRight: (timeout) => queryWithin(timeout!)
    })
  )
