/**
 * Effect 4 has only one kind of schema, so nothing needs converting. The shared source still calls this module.
 *
 * @since 0.1.0
 */
import type * as Schema from "effect/Schema"

/**
 * Returns the schema unchanged.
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
