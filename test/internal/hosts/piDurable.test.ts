import { expect, it } from "vitest"
import { withFreeTempDirs } from "../../../src/internal/hosts/piDurable/environment.js"
import { maskedApi } from "../../../src/internal/hosts/piDurable/masking.js"
import { makeConfigs } from "../../../src/internal/engine/adapter/configs.js"
import { maskingOf } from "../../../src/internal/workspace/steps/secrets.js"
import * as Rules from "../../../src/Rules.js"
import { project } from "../../support/project.js"

it("masks the diagnostics and the details that a tool reports while it runs", () => {
  const secret = "made-up-7Vc3Hn9Ws2"
  const root = project({ "polydeukes.config.json": Rules.toConfig([Rules.secret([".env"])]), ".env": `KEY=${secret}` })
  const seen: Array<unknown> = []
  const report = (value: unknown) => void seen.push(value)
  const { api } = maskedApi({ diagnostic: report, details: report } as never, maskingOf(makeConfigs().projects, root)!)
  api.diagnostic({ message: secret } as never)
  api.details({ key: secret } as never, undefined as never)
  expect(seen).toEqual([{ message: "[redacted]" }, { key: "[redacted]" }])
})

it("offers a masked tool no output window, whose gap could cut a secret in two", () => {
  const root = project({ "polydeukes.config.json": Rules.toConfig([Rules.secret([".env"])]) })
  const { api } = maskedApi({ outputWindow: { maxBytes: 10 } } as never, maskingOf(makeConfigs().projects, root)!)
  expect(api.outputWindow).toBeUndefined()
})

it("lets a script write without the guard only in a temporary folder that it has made", async () => {
  const writers: Array<string> = []
  const envOf = (name: string) => ({
    createTempDir: async () => ({ ok: true, value: "/temporary/own" }),
    writeFile: async () => writers.push(name)
  })
  const env = withFreeTempDirs(envOf("guarded") as never, envOf("free") as never)
  await env.createTempDir("own", undefined as never)
  for (const path of ["/temporary/own/a", "/temporary/other/a", "/temporary/own/../../project/a"])
    await env.writeFile(path, "", undefined as never)
  expect(writers).toEqual(["free", "guarded", "guarded"])
})
