import { existsSync, readFileSync, renameSync, rmSync, symlinkSync, truncateSync, utimesSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "vitest"
import { deadlineIn, Expired, noDeadline } from "../../../../src/internal/engine/runtime/deadline.js"
import type { Run } from "../../../../src/internal/engine/runtime/run.js"
import { answerSearch } from "../../../../src/internal/pdks/program.js"
import { makeSearch } from "../../../../src/internal/engine/search/memory.js"
import { loadCorpus } from "../../../../src/internal/engine/search/corpus.js"
import type { Hit } from "../../../../src/internal/engine/search/search.js"
import { type Files, project, write } from "../../../support/project.js"

const noon = Date.UTC(2030, 5, 15, 12)
const runIn = (root: string, overrides: Partial<Run> = {}): Run => ({
  root,
  env: {},
  now: () => noon,
  deadline: noDeadline,
  dryRun: false,
  ...overrides
})

const config = (memory: object = {}) => ({ "polydeukes.config.json": { memory: { include: ["**/*.md"], ...memory } } })
const notes = (files: Files, memory: object = {}) => project({ ...config(memory), ...files })
const logOf = (root: string) => join(root, ".polydeukes/memory-log.jsonl")

const makeMemorySearch =
  (search = makeSearch()) =>
  (words, run) =>
    answerSearch(words, run, search)
const memory = makeMemorySearch()
const ask = (root: string, ...args: Array<string>) => memory(["search", ...args], runIn(root))
const hits = (root: string, query: string, overrides: Partial<Run> = {}): Array<Hit> => {
  const answer = memory(["search", query, "--json"], runIn(root, overrides))
  expect(answer).toMatchObject({ status: 0, stderr: "" })
  return JSON.parse(answer.stdout).results
}
const ids = (root: string, query: string) => hits(root, query).map(({ id }) => id)
const failure = (root: string) => {
  const answer = ask(root, "kiwi")
  expect(answer).toMatchObject({ status: 2, stdout: "" })
  expect(existsSync(logOf(root))).toBe(false)
  return answer.stderr
}

describe("arguments", () => {
  const usage =
    "pdks memory: usage: pdks memory search <query…> [--json] [--limit <n>] | pdks memory show <id> [--json] | pdks memory obligations <key> [--json] | pdks memory supersession <doc> [--json] | pdks memory lint [--json] | pdks memory stats [--json] | pdks memory usage [--json]\n"

  it.each(
    [
      [],
      ["show", "a"],
      ["--json", "search", "a"],
      ["search"],
      ["search", "--json"],
      ["search", "--limit", "5"],
      ["search", "a", "--limit"],
      ["search", "a", "--limit=5"],
      ["search", "a", "--limit", "1", "--limit", "1"],
      ["search", "--", "a"],
      ["search", "--force push"],
      ...["0", "01", "+1", "1.5", "1e3", "", "1\n", "--json", "9007199254740992"].map((n) => [
        "search",
        "a",
        "--limit",
        n
      ])
    ].map((args) => [args])
  )("refuses %j before it looks for a config", (args) => {
    expect(memory(args, runIn(project()))).toEqual({ status: 2, stdout: "", stderr: usage })
  })

  it("takes flags anywhere, and dashes inside a query", () => {
    const root = notes({ "a.md": "git push --force -x" })
    expect(ask(root, "--json", "git", "--limit", "9007199254740991", "push", "--json")).toEqual(
      ask(root, "git push", "--json")
    )
    for (const query of [" --force", "push --force", "-x", "-"]) expect(ids(root, query)).toEqual(["a#"])
    for (const query of ["", " \t"]) expect(ids(root, query)).toEqual([])
  })

  it("cuts after ranking, at 20 by default", () => {
    const root = notes({ "a.md": "## part\nkiwi\n".repeat(30), "z.md": "## kiwi\nkiwi" })
    expect(ids(root, "kiwi")).toHaveLength(20)
    expect(ask(root, "kiwi", "--limit", "1").stdout).toBe("z#kiwi\tand\tstable\tunverified\tz › kiwi\n")
  })
})

describe("failures", () => {
  const example = "for example:\n\nmemory:\n  include:\n    - 'docs/**/*.md'\n"

  it("explains a missing config, and does not look above the root", () => {
    const root = join(notes({ "inner/a.md": "kiwi" }), "inner")
    expect(failure(root)).toBe(
      `pdks memory: no config in ${root} (polydeukes.config.yaml, polydeukes.config.yml, polydeukes.config.json) — run pdks memory from the directory that holds it, or create one that declares memory.include, ${example}`
    )
  })

  it.each(["", "protectedPaths: []"])("explains a config of %j", (text) => {
    expect(failure(project({ "polydeukes.config.yml": text }))).toBe(
      `pdks memory: memory.include is not declared — add the globs of the markdown files to index to the project config, ${example}`
    )
  })

  it.each<[Files, string]>([
    [{ ...config(), "polydeukes.config.yml": "" }, "ambiguous Polydeukes config in "],
    [{ "polydeukes.config.yaml/x": "" }, "failed to read polydeukes.config.yaml: EISDIR"],
    [{ "polydeukes.config.yaml": "a: [" }, "failed to parse polydeukes.config.yaml: "],
    [{ "polydeukes.config.yaml": "memory:" }, "invalid config in polydeukes.config.yaml: memory must be an object\n"],
    [config({ include: ["docs/[a.md"] }), "invalid glob docs/[a.md: "],
    [config({ include: ["[z-a].md"] }), "invalid glob [z-a].md: "],
    [config({ exclude: ["{a,b"] }), "invalid glob {a,b: "]
  ])("names the cause for %j", (files, message) => {
    expect(failure(project(files))).toContain(`pdks memory: ${message}`)
  })

  it("ignores faults outside the memory block", () => {
    const root = project({ "polydeukes.config.yaml": "nonsense: 1\nmemory: { include: [a.md] }", "a.md": "kiwi" })
    expect(ids(root, "kiwi")).toEqual(["a#"])
  })

  // File modes do not stop a superuser; a link loop and a sparse file past Node's size limit do.
  it("fails on an unreadable document", () => {
    const root = notes({ "a.md": "kiwi", "docs/huge.md": "" })
    truncateSync(join(root, "docs/huge.md"), 2 ** 31)
    expect(failure(root)).toMatch(/^pdks memory: cannot read docs\/huge\.md: /)
  })

  it("fails on an unreadable directory", () => {
    const root = notes({}, { include: ["loop/*.md"] })
    symlinkSync("loop", join(root, "loop"))
    expect(failure(root)).toMatch(/^pdks memory: cannot read loop: ELOOP/)
  })

  it("lets a crash through", () => {
    const now = () => {
      throw new TypeError("no clock")
    }
    expect(() => hits(notes({}), "kiwi", { now })).toThrow("no clock")
  })

  const run = "a".repeat(60)
  const supersedes = [{ line: "^(a+)+$", key: "a", direction: "supersedes" }]
  it.each<[string, Files, object]>([
    ["supersedes rule", { "a.md": `${run}!` }, { supersedes }],
    ["ticket rule", { "a.md": `# ${run}!` }, { supersedes, ticket: [{ from: "title", pattern: "^(a+)+$" }] }],
    ["glob", { [`${run}.md`]: "" }, { include: [`${"*a".repeat(20)}b.md`] }]
  ])("stops a runaway %s at the deadline, and searches again afterwards", (_, files, settings) => {
    const root = notes({ ...files, "k.md": "kiwi" }, settings)
    expect(() => hits(root, "kiwi", { deadline: deadlineIn(200) })).toThrow(Expired)
    expect(existsSync(logOf(root))).toBe(false)
    write(root, config())
    expect(ids(root, "kiwi")).toEqual(["k#"])
  })
})

describe("output", () => {
  const files = {
    "old.md":
      "---\ntitle: Old\nstatus: draft\nstale_after: 2030-06-15T12:00\nverified: { by: ci }\n---\n## Fruit\nkiwi",
    "new.md": "# New\nkiwi\nReplaces [old]",
    "alt.md": "Replaces [old]"
  }
  const settings = { supersedes: [{ line: "^Replaces", key: "(?<=\\[)[^\\]]+", direction: "supersedes" }] }

  it("prints JSON with the keys in order", () => {
    expect(ask(notes(files, settings), "fruit", "--json").stdout).toBe(
      '{"results":[{"id":"old#fruit","conceptId":"old","docTitle":"Old","sectionTitle":"Fruit","status":"draft","trust":"machine-verified","stale":true,"matchPath":"and","supersededBy":["alt","new"]}]}\n'
    )
  })

  it("prints five columns a hit", () => {
    const root = notes({ ...files, "odd.md": '---\ntitle: "a\\tb\\nc"\n---\nplum' }, settings)
    expect(ask(root, "kiwi").stdout).toBe(
      "new#\tand\tstable\tunverified\tNew\n" +
        "old#fruit\tand\tdraft, stale, superseded by alt new\tmachine-verified\tOld › Fruit\n"
    )
    expect(ask(root, "plum").stdout).toBe("odd#\tand\tstable\tunverified\ta b c\n")
    expect(ask(root, "absent")).toEqual({ status: 0, stdout: "", stderr: "" })
  })

  it("reads the clock on every search", () => {
    const root = notes(files)
    expect([-1, 0].map((ms) => hits(root, "fruit", { now: () => noon + ms })[0]?.stale)).toEqual([false, true])
  })

  it("logs each search but a dry run", () => {
    const root = notes(files, settings)
    ask(root, " kiwi", "plum", "--limit", "1")
    hits(root, "kiwi", { dryRun: true })
    ask(root, "")
    expect(readFileSync(logOf(root), "utf8")).toBe(
      '{"at":"2030-06-15T12:00:00.000Z","command":"search","query":" kiwi plum","results":[{"id":"new#","matchPath":"or"}]}\n' +
        '{"at":"2030-06-15T12:00:00.000Z","command":"search","query":"","results":[]}\n'
    )
  })

  it("answers when the log cannot be written", () => {
    expect(ids(notes({ ".polydeukes": "a file", "a.md": "kiwi" }), "kiwi")).toEqual(["a#"])
  })
})

describe("files", () => {
  const names = ["top", "docs/a", "docs/b", "docs/sub/c", "docs/.hid", "docs/.dir/d", ".notes/e", "é (old)/f g"]
  const root = project({
    ...Object.fromEntries(names.map((name) => [`${name}.md`, "## X\nkiwi"])),
    "docs/t.txt": "kiwi"
  })
  const outside = project({ "o.md": "kiwi" })
  symlinkSync("docs/sub", join(root, "link"))
  symlinkSync("a.md", join(root, "docs/link.md"))
  symlinkSync(outside, join(root, "away"))

  it.each<[Array<string>, Array<string>, Array<string>]>([
    [["**"], [], ["docs/a", "docs/b", "docs/sub/c", "top", "é (old)/f g"]],
    [["./docs/*.md", "docs/?.md"], [], ["docs/a", "docs/b"]],
    [["docs/[!a].md", "top.md"], [], ["docs/b", "top"]],
    [["{top.md,docs/sub/**/*.md}"], [], ["docs/sub/c", "top"]],
    [["{**/top,*/*/c}.md"], [], ["docs/sub/c", "top"]],
    [["{x,{y,docs/sub}}/*.md"], [], ["docs/sub/c"]],
    [["é (old)/*.md"], [], ["é (old)/f g"]],
    [[".notes/**/*.md", "link/*.md"], [], [".notes/e", "link/c"]],
    [[".notes/*.md"], ["**/e.md"], []],
    [["docs/**/*.md"], ["**/sub", "./docs/a.md"], ["docs/b"]],
    [["docs/.hid.md", "docs/link.md", "*/.dir/*.md", "!docs/*.md"], [], []],
    [["absent/*.md", "top.md/*.md", "top.md/x/*.md"], [], []],
    [["away/*.md", `${outside}/*.md`, "../*/o.md"], [], []]
  ])("includes %j less %j", (include, exclude, expected) => {
    write(root, config({ include, exclude }))
    expect(ids(root, "kiwi").sort()).toEqual(expected.map((id) => `${id}#x`))
  })

  it("stays out of directories that cannot hold a match", () => {
    const reads = (files: Files) => {
      let count = 0
      const root = notes({ "docs/a.md": "kiwi", ...files }, { include: ["{*.md,d*/**/*.md}"], exclude: ["**/skip"] })
      hits(root, "kiwi", { deadline: { ...noDeadline, check: () => void count++ } })
      return count
    }
    expect(reads({ "vendor/x/a.md": "", "docs/skip/y/a.md": "" })).toBe(reads({}))
  })
})

describe("matching and ranking", () => {
  const filler = { "filler.md": "## f\nnone\n".repeat(20) }

  it("reports how each section matched", () => {
    const root = notes({ "Notes/a.md": "---\ntitle: Orchard\n---\n## One\nKIWIS É 약속을\n## Two\nplum" })
    const paths = (query: string) =>
      hits(root, query).map(({ sectionTitle, matchPath }) => `${sectionTitle} ${matchPath}`)
    expect(paths("kiwi orchard")).toEqual(["One and", "Two or"])
    expect(paths("notes/A plum")).toEqual(["Two like", "One or"])
    expect(paths("notes/a#tw")).toEqual(["Two like"])
    expect(paths("약속")).toEqual(["One and"])
    for (const query of ["é", "title", "otes/a"]) expect(paths(query)).toEqual([])
  })

  it("finds a term that a chunk boundary cuts in two", () => {
    expect(hits(notes({ "a.md": `${"x".repeat(1998)}kiwi` }), "kiwi")).toMatchObject([{ matchPath: "and" }])
  })

  it("puts more terms first only for a literal query", () => {
    const files = { "both.md": "kiwi plum", "one.md": "---\ntype: adr\n---\nkiwi" }
    const root = notes(files, { typeMap: { adr: "decision" }, weights: { decision: 50, adr: 0 } })
    expect(ids(root, "kiwi plum")).toEqual(["both#", "one#"])
    expect(ids(root, "the kiwi plum")).toEqual(["one#", "both#"])
  })

  it("puts deprecated documents last, however well they match", () => {
    const root = notes({ "a.md": "---\nstatus: deprecated\n---\nkiwi plum", "b.md": "kiwi", ...filler })
    expect(ids(root, "kiwi plum")).toEqual(["b#", "a#"])
  })

  it("prefers terms that are close together", () => {
    const root = notes({ "a.md": "kiwi xx xx plum", "b.md": "kiwi xx plum xx", "c.md": "xx plum kiwi xx", ...filler })
    expect(ids(root, "kiwi plum")).toEqual(["c#", "b#", "a#"])
  })

  it("breaks ties by UTF-8 bytes", () => {
    const root = notes({ "a.md": ["😀", "ｚ", "b", "C"].map((anchor) => `## x {#${anchor}}\nkiwi`).join("\n") })
    expect(ids(root, "kiwi")).toEqual(["a#C", "a#b", "a#ｚ", "a#😀"])
  })
})

describe("supersession", () => {
  const settings = {
    supersedes: [
      { line: "^Replaces", key: "(?<=\\[)[^\\]]+", direction: "supersedes" },
      { line: "^Replaced by", key: "(?<=\\[)[^\\]]+", direction: "superseded-by" }
    ],
    ticket: [
      { from: "frontmatter", key: "issue", type: "adr" },
      { from: "title", pattern: "T-\\d+" },
      { from: "path", pattern: "P-\\d+" }
    ],
    typeMap: { adr: "decision" }
  }
  const replaced = (files: Files) =>
    Object.fromEntries(
      hits(notes(files, settings), " .", {})
        .filter(({ supersededBy }) => supersededBy.length > 0)
        .map(({ conceptId, supersededBy }) => [conceptId, supersededBy])
    )

  it("follows both directions, one step, without repeats", () => {
    expect(
      replaced({ "a.md": "Replaced by [B].", "x/b.md": "Replaces [a] [A].", "c.md": "Replaces [x/b] [c] [none]." })
    ).toEqual({ a: ["x/b"], "x/b": ["c"] })
  })

  it("settles a shared name by directory, or not at all", () => {
    const plans = { "w/plan.md": ".", "x/plan.md": ".", "y/plan.md": ".", "z/plan.md": ".", "myplan.md": "." }
    expect(replaced({ ...plans, "z/new.md": "Replaces [plan].", "new.md": "Replaces [plan]." })).toEqual({
      "z/plan": ["z/new"]
    })
    expect(replaced({ "x/plan.md": ".", "y/plan.md": "Replaces [plan]." })).toEqual({ "x/plan": ["y/plan"] })
  })

  it("falls back on a ticket that one other document has", () => {
    expect(
      replaced({
        "a.md": "---\ntype: adr\nissue: I-1\n---\n# T-9.",
        "b.md": "---\nissue: I-2\n---\n# On T-1.",
        "P-1 c.md": "# C.",
        "d.md": "# T-2.",
        "e.md": "# T-2.",
        "new.md": "# T-1\nReplaces [I-1] [T-1] [P-1] [T-2].",
        "no.md": "Replaces [T-9] [I-2]."
      })
    ).toEqual({ a: ["new"], b: ["new"], "P-1 c": ["new"] })
  })

  it("reads only matching body lines", () => {
    expect(replaced({ "a.md": ".", "b.md": "---\nReplaces [a]\n---\n## Replaces [a]\nSee [a]." })).toEqual({})
  })
})

describe("repeated searches", () => {
  it("sees a rewrite of the same size and time, a rename, a config edit and a delete", () => {
    const root = notes({ "a.md": "kiwi" })
    utimesSync(join(root, "a.md"), 1000, 1000)
    expect(ids(root, "kiwi")).toEqual(["a#"])
    write(root, { "a.md": "plum" })
    utimesSync(join(root, "a.md"), 1000, 1000)
    expect([ids(root, "kiwi"), ids(root, "plum")]).toEqual([[], ["a#"]])
    renameSync(join(root, "a.md"), join(root, "b.md"))
    write(root, { "c.md": "plum b" })
    expect(ids(root, "plum")).toEqual(["b#", "c#"])
    write(root, config({ supersedes: [{ line: "plum", key: "b", direction: "supersedes" }] }))
    expect(ids(root, "plum")).toEqual(["c#", "b#"])
    rmSync(join(root, "c.md"))
    expect(hits(root, "plum")).toMatchObject([{ id: "b#", supersededBy: [] }])
    write(root, { "polydeukes.config.json": "{" })
    expect(ask(root, "plum").status).toBe(2)
  })

  it("parses only what changed, and forgets what vanished", () => {
    const run = runIn(notes({ "a.md": "kiwi", "b.md": "plum", "c.md": "pear" }))
    const first = loadCorpus(run, undefined)
    expect(loadCorpus(run, first)).toBe(first)
    write(run.root, { "b.md": "lime" })
    rmSync(join(run.root, "c.md"))
    const second = loadCorpus(run, first)
    expect([...second.files.keys()]).toEqual(["a.md", "b.md"])
    expect(second.files.get("a.md")).toBe(first.files.get("a.md"))
  })
})
