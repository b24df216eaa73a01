import Ajv from "ajv"
import { execa } from "execa"
import { once } from "node:events"
import { readFileSync, symlinkSync } from "node:fs"
import { setTimeout as sleep } from "node:timers/promises"
import { describe, expect, it } from "vitest"
import { bin, forbid, newFileDiff, stub } from "../support/calls.js"
import { commitAll, git, project, write } from "../support/project.js"

const config = {
  protectedPaths: ["vault"],
  disciplines: [
    { ...forbid(": any", "no-any"), why: "types matter" },
    { ...forbid("TODO", "no-todo"), enforce: "advise" }
  ]
}
const odd = "a,b: 100% é\n::error::x#.ts"

const repository = (under = "") =>
  commitAll(project({ [`${under}polydeukes.config.yaml`]: config, [`${under}a.ts`]: "one\ntwo\nthree\n" }))

const diff = (cwd: string, ...args: Array<string>) =>
  execa(bin("pdks-effect"), ["diff", ...(args.includes("--executable") ? [] : ["--engine", "embedded"]), ...args], {
    cwd,
    reject: false
  })

const broken = (under = "") => {
  const root = repository(under)
  write(root, { [`${under}a.ts`]: "one\nx: any\ntwo\nTODO\nthree\ny: any\n", [`${under}vault/${odd}`]: "" })
  return root
}

it("lists each finding by file and line, and each reason once", async () => {
  const name = `vault/${odd}`.replace("\n", "\\n")
  expect((await diff(broken())).stdout.split("\n")).toEqual([
    "Blocked (engine: embedded): 3 blocking, 1 advisory",
    "",
    "a.ts:2  no-any  found x: any",
    "a.ts:4  no-todo  found TODO  (advisory)",
    "a.ts:6  no-any  found y: any",
    "",
    `${name}  self-mod  staged-write would modify protected path ${name}`,
    "",
    "why no-any: types matter"
  ])
})

it("shows what pdks said when no finding accounts for its verdict", async () => {
  const { stdout } = await diff(repository(), "--executable", stub("echo a new form >&2; exit 2"))
  expect(stdout).toMatch(/^Blocked .*: a new form$/)
})

describe("--format github", () => {
  it("places and escapes each annotation, from the top of the repository", async () => {
    const { exitCode, stdout } = await diff(broken("app/"), "--root", "app", "--format", "github")
    expect([exitCode, stdout.split("\n").toSorted()]).toEqual([
      2,
      [
        "::error file=app/a.ts,line=2,title=no-any::found x: any — why: types matter",
        "::error file=app/a.ts,line=6,title=no-any::found y: any — why: types matter",
        expect.stringContaining("::error file=app/vault/a%2Cb%3A 100%25 é%0A%3A%3Aerror%3A%3Ax#.ts,title=self-mod::"),
        "::warning file=app/a.ts,line=4,title=no-todo::found TODO",
        "Blocked (engine: embedded)"
      ]
    ])
  })

  it("lists the errors past the tenth as text that the runner does not obey", async () => {
    const root = repository()
    write(root, { "::b": `${"x: any\n".repeat(11)}##[error]: any\n` })
    const lines = (await diff(root, "--format", "github")).stdout.split("\n")
    expect(lines.slice(13, -1)).toEqual(["- ::b:11  no-any  found x: any", "- ::b:12  no-any  found ## [error]: any"])
  })

  it("names a file by its real folder when the root is a link", async () => {
    const root = broken("app/")
    symlinkSync("app", `${root}/link`)
    expect((await diff(root, "--root", "link", "--format", "github")).stdout).toContain("file=app/a.ts,line=2,")
  })

  it("marks a check that could not be made", async () => {
    const { exitCode, stdout } = await diff(repository(), "--range", "gone..HEAD", "--format", "github")
    expect([exitCode, stdout]).toEqual([3, expect.stringMatching(/^::error title=covenant-check::Unjudged: /)])
  })
})

describe("--format sarif", () => {
  const file = "node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"
  // The schema names an older draft, whose keywords here mean the same.
  const { $schema: _draft, id: _id, ...schema } = JSON.parse(readFileSync(file, "utf8"))
  const uri = /^[\w\-.~:/?#@!$&'()*+,;=%]*$/
  const formats = { uri, "uri-reference": uri, "date-time": true } as const
  const validate = new Ajv({ strict: false, unicodeRegExp: false, formats }).compile(schema)

  const sarifOf = async (root: string, ...args: Array<string>) => {
    const log = JSON.parse((await diff(root, "--format", "sarif", ...args)).stdout)
    validate(log)
    expect(validate.errors).toBeNull()
    expect(validate({ ...log, version: "1" })).toBe(false)
    return log.runs[0]
  }

  it("is valid, and places each result", async () => {
    const places = (await sarifOf(broken())).results.map(({ ruleId, level, locations: [{ physicalLocation }] }) =>
      [
        ruleId,
        level,
        decodeURIComponent(physicalLocation.artifactLocation.uri),
        physicalLocation.region?.startLine
      ].join()
    )
    expect(places.sort()).toEqual([
      "no-any,error,a.ts,2",
      "no-any,error,a.ts,6",
      "no-todo,warning,a.ts,4",
      `self-mod,error,vault/${odd},1`
    ])
  })

  it("describes each rule within GitHub's limits, and doubles braces", async () => {
    const root = commitAll(
      project({ "polydeukes.config.yaml": { ...config, disciplines: [{ ...forbid("x"), why: "{".repeat(2000) }] } })
    )
    write(root, { a: "x {0}\n", "vault/a": "" })
    const { results, tool } = await sarifOf(root)
    expect(results[0].message.text).toMatch(/^found x \{\{0\}\} /)
    const texts = tool.driver.rules.map((rule) =>
      [rule.shortDescription, rule.fullDescription, rule.help].map(({ text }) => text)
    )
    expect(texts).toEqual([
      [1024, 1024, 4000].map((n) => "{".repeat(n)),
      Array(3).fill(expect.stringContaining("self-mod"))
    ])
  })

  it("gives each result a fingerprint of its own, which outlasts a move to another line", async () => {
    const root = repository()
    const fingerprints = async (text: string) => {
      write(root, { "b.ts": text })
      return (await sarifOf(root)).results.map(({ partialFingerprints }) => partialFingerprints.primaryLocationLineHash)
    }
    const first = await fingerprints("x: any\nx: any\ny: any\n")
    expect([new Set(first).size, await fingerprints("\n\nx: any\n\nx: any\ny: any\n")]).toEqual([3, first])
  })

  it("places a result about no file on the config", async () => {
    const { results } = await sarifOf(repository("app/"), "--root", "app", "--file", "gone")
    expect(results[0].locations).toEqual([
      { physicalLocation: { artifactLocation: { uri: "app/polydeukes.config.yaml" }, region: { startLine: 1 } } }
    ])
  })

  it("tells a clean run from one that judged nothing", async () => {
    expect(await sarifOf(repository())).toMatchObject({ results: [], invocations: [{ executionSuccessful: true }] })
    expect(await sarifOf(repository(), "--file", "gone")).toMatchObject({
      results: [{ level: "error" }],
      invocations: [{ executionSuccessful: false }]
    })
  })
})

describe("--waive", () => {
  it("turns only the named rules into advice", async () => {
    const root = broken()
    const waiving = async (...ids: Array<string>) => {
      const { exitCode, stdout } = await diff(root, "--json", ...ids.flatMap((id) => ["--waive", id]))
      return [exitCode, JSON.parse(stdout).findings.map(({ level, rule }) => `${level} ${rule}`)]
    }
    expect(await waiving("no-any")).toEqual([2, ["block self-mod", "advise no-todo", "advise no-any", "advise no-any"]])
    expect(await waiving("no-any", "self-mod")).toEqual([
      0,
      expect.arrayContaining(["advise self-mod", "advise no-any"])
    ])
  })

  it("hides no other block past the cap on findings", async () => {
    const root = repository()
    write(root, { "a.ts": "x: any\n".repeat(1500), "vault/z": "" })
    const { exitCode, stdout } = await diff(root, "--json", "--waive", "no-any")
    expect([exitCode, JSON.parse(stdout).findings[0].rule]).toEqual([2, "self-mod"])
  })

  it("hides no fault, not even the waived rule's own", async () => {
    const rule = forbid("x")
    const root = commitAll(
      project({
        "polydeukes.config.yaml": { disciplines: [{ ...rule, declare: { ...rule.declare, supply: {} } }] },
        a: ""
      })
    )
    git(root, "rm", "--quiet", "a")
    expect(await diff(root, "--waive", "forbidden")).toMatchObject({
      exitCode: 2,
      stdout: expect.stringContaining("cannot judge")
    })
    write(root, { "polydeukes.config.yaml": "protectedPath: []" })
    expect((await diff(root, "--waive", "self-mod")).exitCode).toBe(2)
  })

  it.each([
    [["no-ayn"], "no rule no-ayn"],
    [["covenant-check"], "no rule covenant-check"],
    [["no-any", "--executable", stub("exit 0")], "--engine embedded"]
  ])("refuses a mistake", async (args, complaint) => {
    expect(await diff(repository(), "--waive", ...args)).toMatchObject({
      exitCode: 3,
      stderr: expect.stringContaining(complaint)
    })
  })
})

it("--since joins commits and uncommitted work, and --each-commit sees what a later commit took back", async () => {
  const root = repository()
  git(root, "tag", "base")
  write(root, { "b.ts": "b: any\n" })
  write(commitAll(root), { "b.ts": "", "c.ts": "TODO\n" })
  write(commitAll(root), { "d.ts": "d: any\n" })
  const findingsOf = (line: string) => JSON.parse(line).findings.map(({ path }) => path)

  expect(findingsOf((await diff(root, "--since", "base", "--json")).stdout).sort()).toEqual(["c.ts", "d.ts"])
  expect((await diff(root, "--range", "base..HEAD")).exitCode).toBe(0)
  const each = await diff(root, "--range", "base..HEAD", "--each-commit", "--json")
  expect([each.exitCode, each.stdout.split("\n").map(findingsOf)]).toEqual([2, [["b.ts"], ["c.ts"]]])
  expect(JSON.parse(each.stdout.split("\n")[1]).commit).toBe(git(root, "rev-parse", "HEAD").trim())
})

it("a range with no commit gets one verdict, which needs a config that loads", async () => {
  const root = repository()
  const verdict = async () => JSON.parse((await diff(root, "--range", "HEAD..HEAD", "--each-commit", "--json")).stdout)
  expect(await verdict()).toMatchObject({ _tag: "Upheld" })
  write(root, { "polydeukes.config.yaml": "protectedPath: []" })
  expect(await verdict()).toMatchObject({ _tag: "Blocked", fault: "ConfigInvalid" })
})

it("says why a file that git status hides is judged", async () => {
  const root = repository()
  write(root, { ".git/info/exclude": ".DS_Store\n", "vault/.DS_Store": "" })
  expect((await diff(root)).stdout).toMatch(/vault\/\.DS_Store.*\.gitignore/)
})

it.each(["SIGTERM", "SIGHUP"] as const)("%s does not wait for a runaway pattern", async (signal) => {
  // The warning of a glob is the last thing that is printed before the check.
  const root = project({
    "polydeukes.config.yaml": { protectedPaths: ["*.pem"], disciplines: [forbid("(a+)+$")] },
    patch: newFileDiff("a", `${"a".repeat(99)}!`)
  })
  const running = diff(root, "--file", "patch", "--timeout", "20")
  await once(running.stderr, "data")
  await sleep(500)
  running.kill(signal)
  const ended = await running
  expect(ended.stdout).toBe("")
  expect([signal, 130]).toContain(ended.signal ?? ended.exitCode)
})
