import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { makeCallHistory } from "../../../src/internal/core/callHistory.js"
import * as NodePdks from "../../../src/NodePdks.js"
import { bin, create, inputOf, judge } from "../../support/calls.js"
import { vaultProject } from "../../support/project.js"

const readFirst = {
  id: "read-first",
  declare: {
    mechanism: "precedent",
    sources: { earlier: { transcript: true } },
    extract: { calls: [{ op: "source", of: "earlier" }, { op: "toolUses" }] },
    relate: [{ id: "some", relation: { op: "nonEmpty", of: "calls" }, message: "read first" }]
  }
}

it.live("a conversation past the limit is judged by a process, unless a rule reads it", () =>
  Effect.gen(function* () {
    const [history, content] = [makeCallHistory(), "x".repeat(2 ** 24)]
    for (let i = 0; i < 5; i++) history.append({ name: "write", args: { content } })
    const root = vaultProject({ "layer.yaml": { sessionDisciplines: [readFirst] } })
    const after = (path) => ({ ...inputOf(create(path)), session: { userMessages: [], toolCalls: history.snapshot() } })
    expect(yield* judge(root, after("a"))).toMatchObject({ _tag: "Upheld" })
    expect(yield* judge(root, after("vault/a"))).toMatchObject({ _tag: "Blocked" })
    expect(yield* judge(root, after("a"), { configLayer: "layer.yaml" })).toMatchObject({ kind: "TooLarge" })
  }).pipe(Effect.provide(NodePdks.layerWith({ executable: bin("pdks-embedded") })))
)
