import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import * as Embedded from "../../../src/Embedded.js"
import { memorySearch } from "../../../src/index.js"
import * as NodePdks from "../../../src/NodePdks.js"
import { bin, judgeDiff } from "../../support/calls.js"
import { rows, vaultProject } from "../../support/project.js"

const refusal = (wrong: string, right: string) => ({
  kind: "InvalidInput",
  reason: `options.${wrong} is not an option; did you mean ${right}?`
})

it.effect.each([
  ["configlayer", "configLayer"],
  ["config_layer", "configLayer"],
  ["config-layer", "configLayer"],
  ["configLayers", "configLayer"],
  ["confgiLayer", "configLayer"],
  ["timeoutMs", "timeout"],
  ["timout", "timeout"],
  ["telemetry", "telemetryPath"],
  ["configLayerFilePath", "configLayer"],
  ["enforcement", "enforce"],
  ["executablePath", "executable"]
])("a check refuses %s", ([wrong, right]) =>
  Effect.gen(function* () {
    expect(yield* judgeDiff(vaultProject(), "", { [wrong]: "x" })).toMatchObject(refusal(wrong, right))
  }).pipe(Effect.provide(Embedded.layer))
)

it.effect("a search and both layers refuse a misspelt option", () =>
  Effect.gen(function* () {
    const root = vaultProject()
    const search = Effect.flip(memorySearch({ root, query: "a", Limit: 1 }))
    expect(yield* Effect.provide(search, Embedded.layer)).toMatchObject(refusal("Limit", "limit"))
    const under = (layer) => Effect.provide(judgeDiff(root, ""), layer)
    expect(yield* under(Embedded.layerWith({ dryrun: true }))).toMatchObject(refusal("dryrun", "dryRun"))
    expect(yield* under(NodePdks.layerWith({ timeoutMs: 5 }))).toMatchObject(refusal("timeoutMs", "timeout"))
  })
)

it.effect("unrelated keys are allowed, and so is a near one beside the right one", () =>
  Effect.gen(function* () {
    const options = {
      root: "a",
      inputs: {},
      log: "b",
      tools: {},
      timeoutMs: 1,
      timeout: "1 minute",
      config_layer: undefined
    }
    expect(yield* judgeDiff(vaultProject(), "", options)).toMatchObject({ _tag: "Upheld" })
  }).pipe(Effect.provide(Embedded.layerWith()))
)

it.live.each([Embedded.layer, NodePdks.layerWith({ executable: bin("pdks-embedded") })])(
  "a path may start with two dashes",
  (layer) =>
    Effect.gen(function* () {
      const root = vaultProject({ "--layer.yaml": "{}" })
      const options = { telemetryPath: "--x.log", configLayer: "--layer.yaml" }
      expect(yield* judgeDiff(root, "--- /dev/null\n+++ b/a\n", options)).toMatchObject({ _tag: "Upheld" })
      expect(rows(root, "--x.log")).toHaveLength(1)
    }).pipe(Effect.provide(layer))
)
