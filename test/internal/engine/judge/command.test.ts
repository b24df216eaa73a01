import { createHash } from "node:crypto"
import { readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "vitest"
import { create, inputOf, tools } from "../../../support/calls.js"
import { project, rows, vaultProject, write } from "../../../support/project.js"
import { now, run, runIn } from "../support.js"

it.each([
  "--help",
  "--diff --diff",
  "--diff --input-failure",
  "--enforce",
  "--enforce=block",
  "--enforce on",
  "--config-layer --diff"
])("%s is a usage error", (args) =>
  expect(run({}, "", args.split(" "))).toEqual({ status: 2, rows: [], lines: [expect.stringMatching(/^usage: /)] })
)

it.each([
  ["[]", "input is not a JSON object"],
  [{ toolCalls: [] }, "input carries no subagentSpawns array"],
  [inputOf({ name: "a", cwd: null }), "input carries a malformed tool-call cwd"],
  [{ ...inputOf(), actor: { role: "a" } }, "input carries a malformed actor"],
  [{ ...inputOf(), tools: { ...tools, shell: [1] } }, "input carries a non-string name in tools.shell"],
  [{ ...inputOf(), session: null }, "input carries a session key that is not an object"]
])("%j is refused", (input, reason) => {
  expect(run({}, input)).toEqual({
    status: 3,
    rows: ["blocked covenant-check -"],
    lines: [`covenant check failed closed: ${reason}`]
  })
})

it("rows go to the flag's path, else the variable's, else the config's", () => {
  const root = project({ "polydeukes.config.yaml": { telemetry: { logPath: "c/log" } } })
  const env = { POLYDEUKES_TELEMETRY_PATH: "v/log" }
  runIn(root, inputOf(create("1")), ["--telemetry-path", "f/log"], env)
  runIn(root, inputOf(create("2")), [], env)
  runIn(root, inputOf(create("3")), [])
  expect(["f", "v", "c"].map((folder) => rows(root, `${folder}/log`).map((row) => row[2]))).toEqual([
    ["1"],
    ["2"],
    ["3"]
  ])
})

describe("the valve", () => {
  const withMessage = (text: string, age: number, witness = { token: " sesame ", ttlMinutes: 0.5 }) =>
    run(
      { protectedPaths: ["vault"], witness },
      {
        ...inputOf(create("vault")),
        session: { userMessages: [null, { text, timestampMs: now - age }], toolCalls: [] }
      }
    )

  it("opens for the token alone on a first line, within the window", () => {
    expect(withMessage("sesame\r\nplease", 30_000)).toMatchObject({ status: 0, rows: ["witnessed self-mod vault"] })
    const shut = [
      withMessage("\nsesame", 0),
      withMessage("Sesame", 0),
      withMessage("sesame", -1),
      withMessage("sesame", 30_001)
    ]
    expect(shut.map(({ status }) => status)).toEqual([2, 2, 2, 2])
    expect(shut[2].lines[1]).toMatch(/^a person can open this for 0.5 minutes .* of a message$/)
    expect(shut[3].lines[1]).toMatch(/; the last witness expired at 2029-12-31T23:59:59.999Z$/)
  })

  it("fails closed on a token of two lines", () => {
    expect(withMessage("a", 0, { token: "a\nb", ttlMinutes: 1 })).toMatchObject({
      status: 2,
      rows: ["blocked covenant-check -"]
    })
  })
})

describe("the baseline", () => {
  const session = { userMessages: [], toolCalls: [] }
  const sha256 = (text: string) => createHash("sha256").update(text).digest("hex")

  it("hashes each entry's leaves in byte order, and reports an unexplained change once", () => {
    const root = vaultProject({ "vault/a/é": "2", "vault/B": "1" })
    const observe = () => runIn(root, { ...inputOf(), session }).rows
    observe()
    const { entries, cutAt } = JSON.parse(readFileSync(join(root, ".polydeukes/baseline.json"), "utf8"))
    expect([entries.vault, cutAt]).toEqual([sha256("vault/B1vault/a/é2"), "2030-01-01T00:00:00.000Z"])
    write(root, { "vault/B": "changed" })
    expect([observe(), observe()]).toEqual([["unattributed baseline vault"], []])
  })

  it.runIf(process.platform === "linux")("sees a change to a file whose name is not UTF-8", () => {
    const root = vaultProject({ "vault/a": "" })
    const observed = ["1", "2"].map((content) => {
      writeFileSync(Buffer.concat([Buffer.from(`${root}/vault/`), Buffer.from("é", "latin1")]), content)
      return runIn(root, { ...inputOf(), session }).rows
    })
    expect(observed).toEqual([[], ["unattributed baseline vault"]])
  })

  it("stops at a link back to a folder above, and follows any other", () => {
    const root = vaultProject({ "vault/a": "", "elsewhere/b": "" })
    for (const [name, target] of Object.entries({ x: ".", y: ".", z: "../elsewhere" })) {
      symlinkSync(target, join(root, "vault", name))
    }
    const observe = () => runIn(root, { ...inputOf(), session }).rows
    observe()
    write(root, { "elsewhere/b": "changed" })
    expect([observe(), observe()]).toEqual([["unattributed baseline vault"], []])
  })

  it("does not report its own rows when the log is protected", () => {
    const root = project({ "polydeukes.config.yaml": { protectedPaths: [".polydeukes/roi.log"] } })
    const observe = () => runIn(root, { ...inputOf(create("a")), session }).rows
    expect([...observe(), ...observe(), ...observe()].map((row) => row.split(" ")[0])).toEqual(Array(3).fill("passed"))
  })

  it("leaves no draft behind when it cannot be stored", () => {
    const root = vaultProject({ ".polydeukes/baseline.json/a": "" })
    expect(runIn(root, { ...inputOf(), session }).status).toBe(0)
    expect(readdirSync(join(root, ".polydeukes")).sort()).toEqual(["baseline.json", "roi.log"])
  })

  it("takes an advised row as the explanation, but no blocked one", () => {
    for (const [enforce, expected] of [
      ["advise", []],
      ["block", ["unattributed baseline vault"]]
    ] as const) {
      const root = vaultProject()
      runIn(root, { ...inputOf(create("vault/a")), session }, ["--enforce", enforce])
      write(root, { "vault/a": "" })
      expect(runIn(root, { ...inputOf(), session }).rows).toEqual(expected)
    }
  })
})
