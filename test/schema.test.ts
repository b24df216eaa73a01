// After a deliberate change to a schema, `npx vitest run -u` writes its file again.
import * as JSONSchema from "@effect/schema/JSONSchema"
import { expect, it } from "vitest"
import { CovenantInput } from "../src/CovenantInput.js"
import { SearchOutput } from "../src/internal/protocol.js"

it.each([
  ["covenant-input", CovenantInput],
  ["search-output", SearchOutput]
])("schema/%s.json is what the code generates", async (name, schema) => {
  await expect(`${JSON.stringify(JSONSchema.make(schema), null, 2)}\n`).toMatchFileSnapshot(`../schema/${name}.json`)
})
