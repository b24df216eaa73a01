/**
 * This package's schemas are `@effect/schema` schemas, while `@effect/rpc` and `@effect/ai` take `effect/Schema`.
 *
 * @since 0.1.0
 */
import type * as Source from "@effect/schema/Schema"
import * as Schema from "effect/Schema"
import type { AST } from "effect/SchemaAST"

/**
 * Converts a schema to an `effect/Schema`, which validates, transforms and builds classes as the original does.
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
  // The two libraries' syntax trees have the same shape, and differ only in the brands of their types.
  Schema.make(schema.ast as unknown as AST)
