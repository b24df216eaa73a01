// What only a whole process can show. Each test bundles a small host around the engine, as an application would.
import { build } from "esbuild"
import { execa } from "execa"
import { once } from "node:events"
import { expect, it } from "vitest"
import { forbid } from "../../support/calls.js"
import { project } from "../../support/project.js"
import { rule, source } from "./support.js"

const requireBanner =
  "import { createRequire as makeRequire } from 'node:module'; const require = makeRequire(import.meta.url);"

const host = async (disciplines, main: string, format: "cjs" | "esm" = "cjs") => {
  const root = project({ "polydeukes.config.yaml": { disciplines } })
  const outfile = `${root}/host.${format === "cjs" ? "cjs" : "mjs"}`
  const contents = `
    import { makeJudge } from "./src/internal/engine/judge/check.js"
    import { noDeadline } from "./src/internal/engine/runtime/deadline.js"
    const run = { root: ${JSON.stringify(root)}, env: {}, now: Date.now, deadline: noDeadline, dryRun: true }
    const write = (post) => {
      const toolCalls = [{ name: "write", fileChange: { kind: "create", path: "a", post } }]
      const { _tag, kind } = makeJudge()({ enforce: "block", input: { toolCalls } }, run)
      console.log(kind ?? _tag)
    }
    ${main}`
  const banner = { js: format === "esm" ? requireBanner : "" }
  const stdin = { contents, resolveDir: process.cwd() }
  await build({ stdin, outfile, format, banner, bundle: true, platform: "node", logLevel: "error" })
  return outfile
}

const node = (...args: Array<string>) => execa(process.execPath, args, { reject: false, env: { NODE_PATH: "" } })

it.each(["cjs", "esm"] as const)("a bundle as %s applies an inline modifier", async (format) => {
  const file = await host([forbid("(?i:todo)!")], 'write("ToDo!"); write("ToDo")', format)
  expect(await node(file)).toMatchObject({ stderr: "", stdout: "Blocked\nUpheld" })
})

it.skipIf(process.platform === "win32")("Ctrl-C stops a runaway pattern, and the host's listener runs", async () => {
  const main = `
    process.on("SIGINT", () => console.log("listener"))
    require("node:fs").writeSync(2, "started")
    write("a".repeat(99) + "!")`
  const child = node(await host([forbid("(a+)+$")], main))
  await once(child.stderr, "data")
  // A signal that comes before the pattern has started waits for the event loop, as any other does.
  const pressing = setInterval(() => child.kill("SIGINT"), 1000)
  const { stdout } = await child.finally(() => clearInterval(pressing))
  expect(stdout).toMatch(/^listener\nSignal/)
})

it.each([
  ["millions of lines that a pattern sifts", [forbid("^b")], '"a\\n".repeat(8e6) + "b"', "Blocked"],
  ["millions of lines that all offend", [forbid("^a")], '"a\\n".repeat(2e7)', "TooLarge"],
  ["millions of JSON values", [rule({ x: source("post", { op: "json" }) })], '`[${"{},".repeat(2e7)}0]`', "TooLarge"]
])(
  "%s get an answer in 1 GB of heap",
  async (_, disciplines, text, answer) => {
    const file = await host(disciplines, `write(${text})`)
    expect((await node("--max-old-space-size=1024", file)).stdout).toBe(answer)
  },
  120_000
)
