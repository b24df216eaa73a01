// After a deliberate change to a schema, `npx vitest run -u` writes its file again.
import * as JSONSchema from "@effect/schema/JSONSchema"
import * as Schema from "@effect/schema/Schema"
import { expect, it } from "vitest"
import { CovenantInput } from "../src/CovenantInput.js"
import { Definition } from "../src/internal/pipeline/definition.js"
import { Manifest } from "../src/internal/pipeline/providers.js"
import { LogLine } from "../src/internal/replay/schema.js"
import { Hit } from "../src/Verdict.js"

const SearchOutput = Schema.Struct(
  { results: Schema.Array(Hit) },
  Schema.Record({ key: Schema.String, value: Schema.Unknown })
)

it.each([
  ["covenant-input", CovenantInput],
  ["search-output", SearchOutput],
  ["replay-log", LogLine],
  ["pipeline", Definition],
  ["provider-manifest", Manifest]
])("schema/%s.json is what the code generates", async (name, schema) => {
  // The generator gives every unknown value the same `$id`, and Ajv compiles no schema that repeats one.
  const text = JSON.stringify(JSONSchema.make(schema), (key, value) => (key === "$id" ? undefined : value), 2)
  await expect(`${text}\n`).toMatchFileSnapshot(`../schema/${name}.json`)
})
