// Version 1 of what a provider's command prints.
import * as Schema from "@effect/schema/Schema"
import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"
import * as Record from "effect/Record"
import type { Output } from "../../Spawner.js"
import type { Values } from "./capability.js"
import { describeExit } from "./child.js"
import { decode, Key, parseJson } from "./documents.js"
import { asText } from "./program.js"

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

const decodeAnswer = (json: unknown): Either.Either<typeof Success.Type | typeof Refusal.Type, string> =>
  Predicate.hasProperty(json, "error") ? decode(Refusal, "answer", json) : decode(Success, "answer", json)

export const readAnswer = (output: Output): Either.Either<Values, string> => {
  const answer = parseJson(output.stdout).pipe(
    Either.mapLeft((why) => `it ${why}`),
    Either.flatMap(decodeAnswer)
  )
  const exited = Either.left(describeExit("the provider", output))
  if (Either.isLeft(answer)) {
    return output.status === 0
      ? Either.left(`the provider's answer is neither a result nor an error: ${answer.left}`)
      : exited
  }
  if ("result" in answer.right)
    return output.status === 0 ? Either.right(Record.map(answer.right.result, asText)) : exited
  const { code, message } = answer.right.error
  return Either.left(code === undefined ? message : `${code}: ${message}`)
}
