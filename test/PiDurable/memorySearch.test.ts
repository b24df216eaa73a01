import { expect } from "@effect/vitest"
import { Effect } from "effect"
import * as PiDurable from "../../src/PiDurable.js"
import { project } from "../support/project.js"
import { agentIn, failure, script, success, test } from "./support.js"

const searching = (root) =>
  Effect.flatMap(PiDurable.memorySearch({ root }), (memory) => agentIn(root, { after: [memory] }))
const direct = (query) => ["memory_search", { query }]
const scripted = (query) =>
  script(`return "ids=" + (await tools.memory_search({ query: "${query}" })).hits.map((hit) => hit.id) + ";"`)

test("gives the model text and a script hits, and is safe to replay", function* () {
  const root = project({
    "polydeukes.config.yaml": { memory: { include: ["*.md"] } },
    "ops.md": "# Ops\n\n## Release\n\nTag the release.\n"
  })
  const agent = yield* searching(root)
  expect(yield* agent.run([direct("release"), direct("zebra"), scripted("release"), scripted("zebra")])).toEqual([
    success(/- ops#release: Ops > Release/),
    success(/nothing .* matched/),
    success(/ids=ops#release;/),
    success(/ids=;/)
  ])
  expect(agent.registry.snapshot().extension("polydeukes-memory").tools[0].replay).toBe("safe")
})

test("a search that did not run is an error for both", function* () {
  const results = yield* (yield* searching(project())).run([direct("release"), scripted("release")])
  expect(results).toEqual([failure(/Unavailable \(/), failure(/Unavailable \(/)])
})

test("memory_read gives the model a section's place and text, a script its fields, and nobody another file", function* () {
  const root = project({
    "polydeukes.config.yaml": { memory: { include: ["ops.md"] } },
    "ops.md": "# Ops\n\n## Release\n\nTag the release.\n",
    "private.md": "# Private\n"
  })
  const agent = yield* agentIn(root, { after: [yield* PiDurable.memoryRead({ root })] })
  const calls = ["ops#release", "private"].map((id) => ["memory_read", { id }])
  expect(yield* agent.run([...calls, script(`return (await tools.memory_read({ id: "ops#release" })).path`)])).toEqual([
    success(/^ops\.md, lines 3 to 5:\n## Release\n\nTag the release/),
    failure(/Unavailable \(NotFound\)/),
    success(/ops\.md/)
  ])
})
