// What a tool hands over is often untyped, and a missing field must be a typed failure.
import * as Schema from "@effect/schema/Schema"
import { FilePath, type Parser, parser } from "../../verbs/requests.js"

const parserOf = (fields: Readonly<Record<string, Schema.Schema.AnyNoContext>>): Parser<unknown> =>
  parser("options", Schema.Struct({ repoRoot: FilePath, cwd: Schema.optional(Schema.String), ...fields }), "ignore")

export const checkWrite: Parser<unknown> = parserOf({
  path: Schema.String,
  content: Schema.Union(Schema.String, Schema.Uint8ArrayFromSelf)
})

export const checkRemove: Parser<unknown> = parserOf({ path: Schema.String })

export const checkShell: Parser<unknown> = parserOf({
  command: Schema.String,
  env: Schema.UndefinedOr(Schema.Record({ key: Schema.String, value: Schema.String }))
})
