// Version 1 of the pipeline format.
import * as Schema from "@effect/schema/Schema"
import { decodedValue, decodeVersioned, mustBe, Key, Name } from "./documents.js"

type Scalar = string | number | boolean | null

/**
 * A literal, or a reference to the latest value under a key. A literal other than a string is passed as JSON text.
 *
 * @since 0.1.0
 * @category models
 */
export type Argument = Scalar | ReadonlyArray<Scalar> | { readonly from: string }

/**
 * @since 0.1.0
 * @category models
 */
export type Node =
  | { readonly type: "Pipeline"; readonly steps: ReadonlyArray<Node> }
  | { readonly type: "Step"; readonly name: string }
  | {
      readonly type: "CallCapability"
      readonly name: string
      readonly args?: Readonly<Record<string, Argument>> | undefined
      /** Whether a resumed run may repeat this call if it was cut off. */
      readonly safeToRepeat?: boolean | undefined
    }
  | { readonly type: "Loop"; readonly maxIterations: number; readonly body: Node | ReadonlyArray<Node> }
  | {
      readonly type: "LoopUntil"
      /** The time limit, counted from the start of the run. Give seconds, or `[d.]hh:mm:ss[.fraction]`. */
      readonly timeout: number | string
      readonly maxIterations: number
      readonly body: Node | ReadonlyArray<Node>
    }
  | { readonly type: "Suspend"; readonly reason: string }

/**
 * A pipeline, as its JSON file holds it.
 *
 * @since 0.1.0
 * @category models
 */
export interface Definition {
  readonly $schema?: string | undefined
  readonly version?: 1 | undefined
  readonly type: "Pipeline"
  readonly steps: ReadonlyArray<Node>
}

export const timeSpan: RegExp = /^(?:(\d{1,7})\.)?([01]?\d|2[0-3]):([0-5]\d):([0-5]\d(?:\.\d{1,7})?)$/

const Timeout = Schema.Union(Schema.NonNegative, Schema.String.pipe(Schema.pattern(timeSpan))).annotations(
  mustBe('seconds, 0 or more, or a text such as "00:01:30"')
)

const Iterations = Schema.Int.pipe(Schema.between(0, 2 ** 31 - 1)).annotations(
  mustBe("a whole number from 0 to 2147483647")
)

// Larger numbers are refused, because they have already lost digits when they are parsed.
const Exact = Schema.Number.pipe(Schema.between(Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER))

const Scalar = Schema.Union(Schema.String, Exact, Schema.Boolean, Schema.Null).annotations({
  identifier: "Scalar",
  ...mustBe("a string, a boolean, null or a number below 2^53; write anything else as a string")
})

// A list cannot hold objects. A `from` in a list would look like a reference, but be passed as text.
const Argument = Schema.Union(Scalar, Schema.Array(Scalar), Schema.Struct({ from: Key }))

const Child: Schema.Schema<Node> = Schema.suspend(() => AnyNode).annotations({ identifier: "Node" })

const Body = Schema.Union(Schema.Array(Child), Child)

const sequence = { type: Schema.Literal("Pipeline"), steps: Schema.Array(Child) }

const AnyNode = Schema.Union(
  Schema.Struct(sequence),
  Schema.Struct({ type: Schema.Literal("Step"), name: Name }),
  Schema.Struct({
    type: Schema.Literal("CallCapability"),
    name: Name,
    args: Schema.optional(Schema.Record({ key: Key, value: Argument })),
    safeToRepeat: Schema.optional(Schema.Boolean)
  }),
  Schema.Struct({ type: Schema.Literal("Loop"), maxIterations: Iterations, body: Body }),
  Schema.Struct({ type: Schema.Literal("LoopUntil"), timeout: Timeout, maxIterations: Iterations, body: Body }),
  Schema.Struct({ type: Schema.Literal("Suspend"), reason: Name })
)

export const Definition: Schema.Schema<Definition> = Schema.Struct({
  $schema: Schema.optional(Schema.String),
  version: Schema.optional(Schema.Literal(1)),
  ...sequence
}).annotations({ title: "Pipeline" })

export const parseDefinition = (json: unknown): Definition =>
  decodedValue(decodeVersioned(Definition, "pipeline", json))
