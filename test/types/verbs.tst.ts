import { Effect, type Layer } from "effect"
import { describe, expect, it } from "tstyche"
import * as Embedded from "../../src/Embedded.js"
import type {
  Blocked,
  CovenantInput,
  Empty,
  ExecutableResolver,
  Found,
  Spawner,
  Unavailable,
  Unjudged
} from "../../src/index.js"
import {
  checkChangeSet,
  checkCovenant,
  Covenant,
  guard,
  Memory,
  memorySearch,
  Upheld,
  verdict
} from "../../src/index.js"
import * as NodePdks from "../../src/NodePdks.js"

declare const input: CovenantInput.CovenantInput
declare const action: Effect.Effect<number, "action failed", "action needs">
const check = checkCovenant({ repoRoot: ".", input })

type Check = Effect.Effect<Upheld, Blocked | Unjudged, Covenant.Covenant>

describe("channels", () => {
  it("of the verbs", () => {
    expect(check).type.toBe<Check>()
    expect(checkChangeSet({ repoRoot: ".", diff: new Uint8Array() })).type.toBe<Check>()
    expect(memorySearch({ root: ".", query: "" })).type.toBe<Effect.Effect<Found | Empty, Unavailable, Memory.Memory>>()
    expect(verdict(check)).type.toBe<Effect.Effect<Upheld | Blocked | Unjudged, never, Covenant.Covenant>>()
  })

  it("of the layers", () => {
    type Boundary = ExecutableResolver.ExecutableResolver | Spawner.Spawner
    expect(Embedded.layer).type.toBe<Layer.Layer<Covenant.Covenant | Memory.Memory>>()
    expect(NodePdks.layer).type.toBe<Layer.Layer<Covenant.Covenant | Memory.Memory>>()
    expect(Covenant.layer).type.toBe<Layer.Layer<Covenant.Covenant, never, Boundary>>()
    expect(Memory.layer).type.toBe<Layer.Layer<Memory.Memory, never, Boundary>>()
  })
})

describe("guard", () => {
  it("joins the channels, in both styles", () => {
    type Guarded = Effect.Effect<number, "action failed" | Blocked | Unjudged, "action needs" | Covenant.Covenant>
    expect(guard(action, check)).type.toBe<Guarded>()
    expect(action.pipe(guard(check))).type.toBe<Guarded>()
  })

  it("takes a check that can fail in further ways", () => {
    expect(guard).type.toBeCallableWith(action, Effect.zipRight(action, check))
  })

  it("rejects a check whose failure was swallowed", () => {
    const consent = () => Effect.succeed(new Upheld({ advisories: "" }))
    expect(guard).type.not.toBeCallableWith(action, Effect.ignore(check))
    expect(guard).type.not.toBeCallableWith(action, Effect.either(check))
    expect(guard).type.not.toBeCallableWith(action, verdict(check))
    expect(guard).type.not.toBeCallableWith(action, Effect.catchTag(check, "Blocked", Effect.logWarning))
    expect(guard).type.not.toBeCallableWith(action, Effect.orElse(check, consent))
    expect(guard).type.not.toBeCallableWith(action, Effect.catchTag(check, "Unjudged", consent))
    expect(guard).type.not.toBeCallableWith(Effect.ignore(check))
    expect(guard).type.not.toBeCallableWith(Effect.catchTag(check, "Unjudged", consent))
  })

  it("rejects a search, since a hit permits nothing", () => {
    expect(guard).type.not.toBeCallableWith(action, memorySearch({ root: ".", query: "" }))
  })
})
