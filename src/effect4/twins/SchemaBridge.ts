/**
 * Lets a program that was written for Effect 3 keep its imports. On Effect 4 there is only one kind of schema.
 *
 * @since 0.1.0
 */
import type * as Schema from "effect/Schema"

/**
 * The same schema.
 *
 * @example
 * ```ts
 * import { Verdict } from "polydeukes-effect"
 * import { toEffectSchema } from "polydeukes-effect/SchemaBridge"
 *
 * export const schema = toEffectSchema(Verdict.Verdict)
 * ```
 *
 * @since 0.1.0
 * @category conversions
 */
export const toEffectSchema = <S extends Schema.Top>(schema: S): S => schema
