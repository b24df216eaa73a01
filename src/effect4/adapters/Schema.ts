// Each function here returns one of Effect 4's own schema types, so the published declarations name only those.
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type { LiteralValue } from "effect/SchemaAST"

/**
 * A single value must give a `Literal`, because only that selects a union's member. An error can then name the wrong
 * field.
 */
export function Literal<const L extends LiteralValue>(literal: L): Schema.Literal<L>
export function Literal<const L extends ReadonlyArray<LiteralValue>>(...literals: L): Schema.Literals<Readonly<L>>
export function Literal(...literals: ReadonlyArray<LiteralValue>): Schema.Top {
  return literals.length === 1 ? Schema.Literal(literals[0]!) : Schema.Literals(literals)
}

export const Union = <Members extends Array<Schema.Top>>(...members: Members): Schema.Union<Members> =>
  Schema.Union(members)

export const Record = <V extends Schema.Top>(options: {
  readonly key: Schema.Codec<string>
  readonly value: V
}): Schema.$Record<Schema.String, V> => Schema.Record(options.key as Schema.String, options.value)

export function Struct<const F extends Schema.Struct.Fields>(fields: F): Schema.Struct<F>
export function Struct<const F extends Schema.Struct.Fields, Rest extends Schema.StructWithRest.Records[number]>(
  fields: F,
  rest: Rest
): Schema.StructWithRest<Schema.Struct<F>, readonly [Rest]>
export function Struct(fields: Schema.Struct.Fields, rest?: Schema.StructWithRest.Records[number]): Schema.Top {
  return rest === undefined ? Schema.Struct(fields) : Schema.StructWithRest(Schema.Struct(fields), [rest])
}

/** Makes a field whose default is filled in both by decoding and by the constructor. */
export const optionalWith = <S extends Schema.Top & Schema.WithoutConstructorDefault>(
  schema: S,
  options: { readonly default: () => never[] & S["Encoded"] & S["~type.make.in"] }
): Schema.withConstructorDefault<Schema.withDecodingDefault<S>> =>
  schema.pipe(
    Schema.withDecodingDefault(Effect.sync(options.default)),
    Schema.withConstructorDefault(Effect.sync(options.default))
  )

interface FilterOptions {
  readonly message?: () => string
  /** This option is ignored, because the files in `schema/` come from the Effect 3 build. */
  readonly jsonSchema?: object
}

type Answer = boolean | { readonly path: ReadonlyArray<PropertyKey>; readonly message: string }

export const filter =
  <S extends Schema.Top>(test: (value: S["Type"]) => Answer, options?: FilterOptions) =>
  (self: S): S["Rebuild"] =>
    self.check(
      Schema.makeFilter((value) => {
        const answer = test(value)
        if (typeof answer === "object") return { path: answer.path, issue: answer.message }
        return answer || (options?.message?.() ?? false)
      })
    )

type Check<S extends Schema.Top> = (self: S) => S["Rebuild"]

export const pattern = (regExp: RegExp, options?: FilterOptions): Check<Schema.String> =>
  Schema.check<Schema.String>(Schema.isPattern(regExp, options?.message && { message: options.message() }))

export const between = (minimum: number, maximum: number): Check<Schema.Number> =>
  Schema.check<Schema.Number>(Schema.isBetween({ minimum, maximum }))

export const NonNegative = Schema.Number.check(Schema.isGreaterThanOrEqualTo(0))
export const Positive = Schema.Number.check(Schema.isGreaterThan(0))
