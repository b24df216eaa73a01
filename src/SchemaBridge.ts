/**
 * This package's schemas are `@effect/schema` schemas, while `@effect/rpc` and `@effect/ai` take `effect/Schema`.
 *
 * @since 0.1.0
 */
import type * as Source from "@effect/schema/Schema"
import * as Schema from "effect/Schema"
import type { AST } from "effect/SchemaAST"

/**
 * The same schema as an `effect/Schema`. It validates, transforms and builds classes as the original does.
 * Annotations do not carry over, so derive JSON Schemas and arbitraries from the original.
 *
 * @example
 * ```ts
 * import * as Rpc from "@effect/rpc/Rpc"
 * import { Schema } from "effect"
 * import { Blocked, Unjudged, Upheld } from "polydeukes-effect"
 * import { toEffectSchema } from "polydeukes-effect/SchemaBridge"
 *
 * export const CheckDiff = Rpc.make("CheckDiff", {
 *   payload: { diff: Schema.String },
 *   success: toEffectSchema(Upheld),
 *   error: Schema.Union(toEffectSchema(Blocked), toEffectSchema(Unjudged))
 * })
 * ```
 *
 * @since 0.1.0
 * @category conversions
 */
export const toEffectSchema = <A, I, R>(schema: Source.Schema<A, I, R>): Schema.Schema<A, I, R> =>
  // The two libraries' trees have one shape and differ only in their types' brands.
  Schema.make(schema.ast as unknown as AST)
