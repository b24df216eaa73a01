import { describe, expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { symlinkSync } from "node:fs"
import { join } from "node:path"
import * as Pipeline from "../../../src/Pipeline.js"
import { project, vaultProject } from "../../support/project.js"
import { call, read, run, services, test } from "../../support/pipeline.js"

describe("providers", () => {
  const folder = "test/fixtures/pipeline/providers"
  const ask = (root: string, ...steps) =>
    Effect.flatMap(Pipeline.providers(folder), (capabilities) => run(root, steps, { capabilities }))

  test("answer with a result, after being judged", function* () {
    const root = vaultProject()
    expect((yield* ask(root, call("demo.greet", { who: "vault/a" }))).status).toBe("Blocked")
    expect((yield* ask(root, call("demo.greet", { who: "é" }))).output).toEqual({ greeting: "hello é", length: "1" })
    expect(read(root, "provider-calls")).toBe("greet\n")
  })

  test("fail on anything else", function* () {
    for (const [node, reason] of [
      [call("demo.print", { text: '{"error":{"code":"E1","message":"no"}}', status: 1 }), /^E1: no$/],
      [call("demo.print", { text: '{"result":{}}', status: 7 }), /status 7/],
      [call("demo.print", { text: '{"result":{},"error":{"message":"no"}}' }), /neither a result nor an error/],
      [call("demo.print", { text: '{"error":"no"}' }), /answer\.error: Expected (object|.*message)/],
      [call("demo.print", { text: '{"result":{"ids":[12345678901234567890]}}' }), /result\.ids: .*lose digits/],
      [call("demo.print", { text: "done" }), /not JSON/],
      [call("demo.crash"), /<provider>\/demo\.mjs.*out of order/s]
    ]) {
      expect(yield* ask(vaultProject(), node)).toMatchObject({
        status: "Failed",
        reason: expect.stringMatching(reason)
      })
    }
  })

  const manifest = { version: 1, providerId: "p", command: ["sleep", "30"], capabilities: [{ name: "nap" }] }

  it.live("are held to their deadline, as is a shell that is given one", () =>
    Effect.gen(function* () {
      const capabilities = yield* Pipeline.providers(project({ "a/p.provider.json": { ...manifest, timeout: 0.05 } }))
      for (const node of [call("p.nap"), call("shell.run", { command: "exec sleep 30", timeout: 0.05 })]) {
        const result = yield* run(vaultProject(), [node], { capabilities })
        expect([result.status, result.reason]).toEqual(["Failed", "no answer within the deadline of 50ms"])
      }
    }).pipe(Effect.provide(services))
  )

  test("are found through links, once each, and not among dependencies", function* () {
    const root = project({
      "providers/a/p.provider.json": manifest,
      "providers/a/node_modules/d/d.provider.json": { ...manifest, providerId: "dependency" },
      "shared/s.provider.json": { ...manifest, providerId: "shared" }
    })
    for (const [name, target] of Object.entries({ self: ".", "a/up": "..", b: "../shared", dangling: "gone" })) {
      symlinkSync(target, join(root, "providers", name))
    }
    expect((yield* Pipeline.providers(join(root, "providers"))).map(({ name }) => name)).toEqual([
      "p.nap",
      "shared.nap"
    ])
  })

  test("are refused when a manifest is broken", function* () {
    for (const [content, reason] of [
      ["{", "is not JSON"],
      [{ ...manifest, version: 2 }, "of version 2"],
      [{ ...manifest, comand: [] }, "manifest.comand: is unexpected"],
      [{ ...manifest, capabilities: [] }, "manifest.capabilities[0]: is missing"],
      [{ ...manifest, command: "sleep 30" }, "manifest.command: must be a list"],
      [{ ...manifest, command: ["node", "./gone.mjs"] }, "cannot find ./gone.mjs"],
      [{ ...manifest, command: ["./gone"] }, "does not exist"]
    ]) {
      const error = yield* Effect.flip(Pipeline.providers(project({ "p.provider.json": content })))
      expect(error.reason).toMatch(/p\.provider\.json/)
      expect(error.reason).toContain(reason)
    }
  })
})
