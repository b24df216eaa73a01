// Reads the answer that a provider's command prints, in version 1 of the format.
import * as Schema from "@effect/schema/Schema"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Record from "effect/Record"
import type { Output } from "../../Spawner.js"
import { attempt, Fault } from "../core/fault.js"
import type { Values } from "./capability.js"
import { describeExit } from "./child.js"
import { decode, decodedValue, Key, parseDocument } from "./documents.js"
import { asValue } from "./program.js"

const isExact = (json: unknown): boolean =>
  typeof json === "number"
    ? Math.abs(json) <= Number.MAX_SAFE_INTEGER
    : !Predicate.isObject(json) || Object.values(json).every(isExact)

const Value = Schema.Unknown.pipe(
  Schema.filter(isExact, { message: () => "has a number that would lose digits; send it as a string" })
)

const Success = Schema.Struct({ result: Schema.Record({ key: Key, value: Value }) })

const Refusal = Schema.Struct({
  error: Schema.Struct({ code: Schema.optional(Schema.String), message: Schema.String })
})

const decodeAnswer = (bytes: Uint8Array): typeof Success.Type | typeof Refusal.Type => {
  const json = parseDocument("it", bytes)
  return Predicate.hasProperty(json, "error")
    ? decodedValue(decode(Refusal, "answer", json))
    : decodedValue(decode(Success, "answer", json))
}

export const readAnswer = (output: Output): Effect.Effect<Values, string> => {
  const answer = attempt(() => decodeAnswer(output.stdout))
  if (!(answer instanceof Fault) && "error" in answer) {
    const { code, message } = answer.error
    return Effect.fail(code === undefined ? message : `${code}: ${message}`)
  }
  if (output.status !== 0) return Effect.fail(describeExit("the provider", output))
  return answer instanceof Fault
    ? Effect.fail(`the provider's answer is neither a result nor an error: ${answer.message}`)
    : Effect.succeed(Record.map(answer.result, asValue))
}
