import * as JSONSchema from "@effect/schema/JSONSchema"
import { Ajv } from "ajv"
import { readdirSync, readFileSync } from "node:fs"
import { describe, expect, it } from "vitest"
import { parse } from "yaml"
import { parseRuleTests, RuleTests } from "../../src/bin/cli/ruleTests/format.js"
import * as Rules from "../../src/Rules.js"
import { project } from "../support/project.js"
import { runCli } from "./runCli.js"

const fixture = readFileSync("test/fixtures/ruleTests/version-1.yaml", "utf8")

const config = {
  protectedPaths: ["vault"],
  ...Rules.toConfig([
    Rules.appendOnly("db", { id: "db" }),
    Rules.noDelete("db", { id: "kept" }),
    Rules.forbidText({ in: "src", pattern: "TODO", id: "todo", advise: true }),
    Rules.requires({ when: "src", oneOf: "CHANGELOG.md", id: "log" }),
    Rules.forbidCommand("sudo", { id: "sudo" })
  ])
}

const run = (tests: Array<object>, files = {}, ...args: Array<string>) =>
  runCli(
    project({ "polydeukes.config.yaml": config, "polydeukes.tests.yaml": { version: 1, tests }, ...files }),
    "test",
    ...args
  )

it("version 1 opens and passes, also with CRLF and a BOM, and no file is written", async () => {
  const root = project({ "polydeukes.config.yaml": config, "é.yaml": `\ufeff${fixture.replaceAll("\n", "\r\n")}` })
  expect(await runCli(root, "test", "é.yaml")).toEqual([
    0,
    expect.stringMatching(/\n8 passed, 0 failed\nNo example breaks these rules: sudo$/)
  ])
  expect(readdirSync(root).sort()).toEqual(["polydeukes.config.yaml", "é.yaml"])
})

it("shows expected beside got, and exits 1", async () => {
  const [status, output] = await run([
    { write: "a", expect: "blocked" },
    { write: "vault/a", expect: "blocked", rule: "db" },
    { write: { path: "src/a", text: "TODO" }, expect: "upheld" }
  ])
  expect([status, output.match(/^FAIL.*/gm)]).toEqual([
    1,
    [
      "FAIL  write a: expected blocked, got upheld",
      "FAIL  write vault/a: expected blocked by db, got blocked by self-mod",
      "FAIL  write src/a: expected upheld, got advised by todo"
    ]
  ])
})

it("a rule that cannot judge does not pass for one that blocks", async () => {
  const rule = Rules.appendOnly("new", { id: "unsupplied" })
  const layer = { disciplines: [{ ...rule, declare: { ...rule.declare, supply: {} } }] }
  const example = { write: "new/a", expect: "blocked", rule: "unsupplied" }
  const [status, output] = await run([example], { layer }, "--config-layer", "layer", "--json")
  expect([status, JSON.parse(output)]).toMatchObject([
    1,
    { passed: false, results: [{ got: { verdict: "unjudged" } }], untested: expect.arrayContaining(["unsupplied"]) }
  ])
})

it("a shell write that escapes a rule does not count as breaking it", async () => {
  const command = "echo 1 > db/1.sql"
  const [, output] = await run([
    { command, expect: "upheld" },
    { command, expect: "advised", rule: "db" }
  ])
  expect(output).toMatch(/^ok .*\nFAIL .* got upheld\n.* in a transaction\n[^]*No example breaks these rules: db, /)
})

it("a message that starts like a fault's is still a broken rule", async () => {
  const rule = Rules.readOnly("a", { id: "worded" })
  const relate = [{ id: "r", relation: { op: "empty", of: "changed" }, message: "cannot judge: ask a person" }]
  const layer = { disciplines: [{ ...rule, declare: { ...rule.declare, relate } }] }
  const [status] = await run([{ write: "a", expect: "blocked", rule: "worded" }], { layer }, "--config-layer", "layer")
  expect(status).toBe(0)
})

it.each([
  [{ write: "src/a", expect: "blocked", rule: "log" }, "'log' judges only a change set"],
  [{ changes: [{ delete: "/db/a" }], expect: "upheld" }, "write the path relative to the root"],
  [{ changes: [{ delete: "db/../../a" }], expect: "upheld" }, "write the path relative to the root"]
])("%j could not mean what it says", async (example, cause) => {
  expect(await run([example])).toEqual([3, expect.stringContaining(cause)])
})

it.each([
  ["an unknown rule", "dbs", {}, "tests[0]: the config has no rule 'dbs'"],
  ["a config that does not load", undefined, { "polydeukes.config.yaml": "protectedPath: []" }, "invalid config"]
])("%s exits 3", async (_, rule, files, cause) => {
  expect(await run([{ delete: "db/a", expect: "blocked", rule }], files)).toEqual([3, expect.stringContaining(cause)])
})

describe("the format", () => {
  // The generator gives every unknown value the same `$id`, and Ajv compiles no schema that repeats one.
  const schema = JSON.stringify(JSONSchema.make(RuleTests), (key, value) => (key === "$id" ? undefined : value), 2)
  const fitsSchema = new Ajv({ strictTypes: false }).compile(JSON.parse(schema))

  it("schema/rule-tests.json is what the code generates, and admits version 1", async () => {
    await expect(`${schema}\n`).toMatchFileSnapshot("../../schema/rule-tests.json")
    expect(fitsSchema(parse(fixture))).toBe(true)
  })

  const holding = (example: object) => ({ version: 1, tests: [{ expect: "blocked", ...example }] })

  it.each([
    [holding({ write: "a", rules: "b" }), "tests[0].rules: is unexpected"],
    [holding({ write: { path: "a", txt: "b" } }), "tests[0].write.txt: is unexpected"],
    [holding({ write: "a", expect: "block" }), "must be upheld, advised or blocked"],
    [holding({ write: "a", rule: [] }), "tests[0].rule"],
    [holding({}), "exactly one of"],
    [holding({ write: "a", command: "b" }), "exactly one of"],
    [holding({ changes: [{}] }), "changes[0]: needs exactly one of"],
    [{ version: 1, tests: [] }, "lists no tests"],
    [{ tests: holding({ write: "a" }).tests }, "version: is missing"],
    [{ version: 2, cases: [] }, "reads version 1"],
    [null, "must hold"]
  ])("the code and the schema both refuse %j", (file, cause) => {
    expect(() => parseRuleTests("a.yaml", Buffer.from(JSON.stringify(file)))).toThrow(cause)
    expect(fitsSchema(file)).toBe(false)
  })
})
