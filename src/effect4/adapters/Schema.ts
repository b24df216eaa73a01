// Each of these returns a schema of Effect 4's own type, which is what the declarations then name.
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import type { LiteralValue } from "effect/SchemaAST"
import * as SchemaGetter from "effect/SchemaGetter"

/** Only a single `Literal` selects a union's member, which lets an error name the field that is wrong. */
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

type OptionalArray<S extends Schema.Top> = Schema.optional<Schema.$Array<S>>

/** Effect 4 also encodes a key that is inherited, as the empty findings of a verdict are. */
export const absentWhenEmpty = <S extends Schema.Top>(
  item: S
): Schema.decodeTo<Schema.toType<OptionalArray<S>>, OptionalArray<S>> =>
  Schema.optional(Schema.Array(item)).pipe(
    Schema.decode({
      decode: SchemaGetter.passthrough(),
      encode: SchemaGetter.transformOptional(Option.filter((items) => Boolean(items?.length)))
    })
  )

interface FilterOptions {
  readonly message?: () => string
  /** Not used: the files in `schema/` come from the Effect 3 build. */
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
