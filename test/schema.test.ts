// After a deliberate change to a schema, `npx vitest run -u` writes its file again.
import * as JSONSchema from "@effect/schema/JSONSchema"
import * as Schema from "@effect/schema/Schema"
import Ajv from "ajv"
import { readFileSync } from "node:fs"
import { expect, it } from "vitest"
import { CovenantInput } from "../src/CovenantInput.js"
import { readAdapterRules } from "../src/internal/engine/adapter/rules.js"
import { irreversibles } from "../src/internal/engine/commands/irreversible/table.js"
import { Definition } from "../src/internal/pipeline/definition.js"
import { Manifest } from "../src/internal/pipeline/providers.js"
import { LogLine } from "../src/internal/replay/schema.js"
import { Hit } from "../src/Verdict.js"

const anyOtherKeys = Schema.Record({ key: Schema.String, value: Schema.Unknown })

const SearchOutput = Schema.Struct({ results: Schema.Array(Hit) }, anyOtherKeys)

const Globs = Schema.Array(Schema.String)

const kinds = {
  irreversible: Schema.Struct({ except: Schema.optional(Schema.Array(Schema.Literal(...Object.keys(irreversibles)))) }),
  "forbid-run": Schema.String,
  secret: Schema.Struct({ files: Schema.NonEmptyArray(Schema.String), except: Schema.optional(Globs) })
}

const AdapterRule = Schema.Union(
  ...Object.entries(kinds).map(([kind, settings]) =>
    Schema.Struct({
      id: Schema.NonEmptyString,
      why: Schema.optional(Schema.String),
      enforce: Schema.optional(Schema.Literal("block", "advise")),
      [kind]: settings
    })
  )
)

const effect = Schema.optional(Schema.Struct({ rules: Schema.optional(Schema.Array(AdapterRule)) }))

const AdapterConfig = Schema.Struct(
  { adapters: Schema.optional(Schema.Struct({ effect }, anyOtherKeys)) },
  anyOtherKeys
).annotations({
  title: "adapters.effect",
  description: "A Polydeukes config, of which only the key adapters.effect is described."
})

it.each([
  ["adapters-effect", AdapterConfig],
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

it.each([
  [{}, undefined],
  [{ rules: [{ id: "a", why: "b", enforce: "advise", irreversible: { except: ["publish"] } }] }, undefined],
  [
    {
      rules: [
        { id: "a", "forbid-run": "sudo" },
        { id: "b", secret: { files: [".env"] } }
      ]
    },
    undefined
  ],
  [{ rule: [] }, "'rule' in adapters.effect"],
  [{ rules: null }, "adapters.effect.rules must"],
  [{ rules: ["irreversible"] }, "rules[0] must"],
  [{ rules: [{ irreversible: {} }] }, "rules[0].id"],
  [{ rules: [{ id: "a" }] }, "exactly one"],
  [{ rules: [{ id: "a", irreversible: {}, "forbid-run": "a" }] }, "exactly one"],
  [{ rules: [{ id: "a", irreversible: {}, enforce: true }] }, "rules[0].enforce"],
  [{ rules: [{ id: "a", irreversible: true }] }, "rules[0].irreversible must"],
  [{ rules: [{ id: "a", irreversible: { except: ["push"] } }] }, "rules[0].irreversible.except names 'push'"],
  [{ rules: [{ id: "a", "forbid-run": ["a"] }] }, "rules[0].forbid-run"],
  [{ rules: [{ id: "a", secret: { files: [] } }] }, "rules[0].secret.files"],
  [{ rules: [{ id: "a", secret: { files: ["a"], except: "b" } }] }, "rules[0].secret.except"]
])("the schema and the engine agree on %j", (settings, place) => {
  const config = { protectedPaths: [], adapters: { other: {}, effect: settings } }
  const schema = JSON.parse(readFileSync("schema/adapters-effect.json", "utf8"))
  expect(new Ajv({ strict: false }).validate(schema, config)).toBe(place === undefined)
  if (place === undefined) readAdapterRules(config)
  else expect(() => readAdapterRules(config)).toThrow(place)
})
