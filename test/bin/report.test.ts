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
      `self-mod,error,vault/${odd},`
    ])
  })

  it("places a result about no file on the config", async () => {
    const { results } = await sarifOf(repository("app/"), "--root", "app", "--file", "gone")
    expect(results[0].locations).toEqual([
      { physicalLocation: { artifactLocation: { uri: "app/polydeukes.config.yaml" } } }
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
