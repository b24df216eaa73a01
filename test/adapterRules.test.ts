// The rules under `adapters.effect`, under each engine. Commands are judged as text and never run.
import { NodeContext } from "@effect/platform-node"
import { describe, expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { readdirSync, readFileSync, statSync } from "node:fs"
import { join } from "node:path"
import * as Covenant from "../src/Covenant.js"
import * as Embedded from "../src/Embedded.js"
import * as Evidence from "../src/Evidence.js"
import { ExecutableResolver } from "../src/ExecutableResolver.js"
import * as NodePdks from "../src/NodePdks.js"
import * as Rules from "../src/Rules.js"
import * as TestSpawner from "../src/TestSpawner.js"
import * as Transaction from "../src/Transaction.js"
import { bin, create, forbid, inputOf, modify, newFileDiff, shell } from "./support/calls.js"
import { commitAll, project, rows, write } from "./support/project.js"

const secret = "made-up-4Fz9Qw2Xk7"
const name = "polydeukes.config.yaml"
const rules = [
  Rules.irreversible({ why: "others work here" }),
  Rules.forbidRun("git commit --no-verify", { id: "no-skip", advise: true }),
  Rules.secret(["**/.env", ".env.*"], { id: "secret", except: ".env.example" })
]
const guarded = (files = {}, config = {}) =>
  project({
    [name]: { ...Rules.toConfig(rules), ...config },
    ".env": `MODE=development\nAPI_KEY=${secret}\n`,
    ...files
  })

const check = (repoRoot: string, subject, options = {}) =>
  Covenant.verdict(
    typeof subject === "string"
      ? Covenant.checkChangeSet({ repoRoot, diff: subject, ...options })
      : Covenant.checkCovenant({ repoRoot, input: inputOf(...[subject].flat()), ...options })
  )
const tags = (root: string, subjects) =>
  Effect.forEach(subjects, (subject) => Effect.map(check(root, subject), ({ _tag }) => _tag))
const read = (path: string, cwd?: string) => ({ name: "read", args: { path }, cwd })

const executable = bin("pdks-embedded")
const resolver = Layer.succeed(ExecutableResolver, { resolve: () => Effect.succeed(executable) })

describe.each([
  ["Embedded", Embedded.layer],
  ["NodePdks", NodePdks.layerWith({ executable })],
  ["Covenant.layer", Layer.provide(Covenant.layer, [resolver, NodePdks.layerSpawner])]
])("under %s", (_, engine) => {
  const test = (title: string, body) =>
    it.live(title, () => Effect.provide(Effect.gen(body), Layer.merge(engine, NodeContext.layer)))

  test("a break is an ordinary finding with a row, beside those of the engine", function* () {
    const root = guarded({}, { protectedPaths: ["vault"], telemetry: { logPath: "rows.log" } })
    const verdict = yield* check(root, shell("git commit -n; git push -f; rm vault"))
    expect(verdict.fault).toBeUndefined()
    expect(verdict.reason).toMatch(/^rule 'irreversible' broken: 'git push -f' .* — why: others work here$/m)
    expect(verdict.findings.map(({ rule, level }) => `${rule} ${level}`)).toEqual([
      "irreversible block",
      "shell-mod block",
      "no-skip advise"
    ])
    expect(rows(root, "rows.log").slice(-2)).toEqual([
      ["blocked", "irreversible", "-"],
      ["advised", "no-skip", "-"]
    ])
  })

  test("advice lets the call through", function* () {
    const advised = [
      yield* check(guarded(), shell("git commit -n")),
      yield* check(guarded(), shell("npm publish"), { enforce: "advise" })
    ]
    expect(advised).toMatchObject(
      ["no-skip", "irreversible"].map((rule) => ({
        _tag: "Upheld",
        advisories: expect.stringContaining(rule),
        findings: [{ rule, level: "advise" }]
      }))
    )
  })

  test("a command is judged in its folder, with its variables", function* () {
    const root = guarded({ "a/b": "" })
    const ask = (options) =>
      Covenant.verdict(Evidence.checkShell({ repoRoot: root, command: 'rm -rf "$D"', ...options }))
    const verdicts = yield* Effect.forEach([{ cwd: "a", env: { D: "../it's" } }, { env: { D: "../it's" } }, {}], ask)
    expect(verdicts.map(({ _tag }) => _tag)).toEqual(["Upheld", "Blocked", "Blocked"])
  })

  test("a command that does not parse is Unjudged, only where a rule needs the parse", function* () {
    expect(yield* check(guarded(), shell("echo 'a"))).toMatchObject({ _tag: "Unjudged", kind: "InvalidInput" })
    expect(yield* tags(project({ [name]: Rules.toConfig([rules[2]]) }), [shell("echo 'a")])).toEqual(["Upheld"])
  })

  test("a secret file may not be read by a tool", function* () {
    const root = guarded()
    const refused = [
      read(".env"),
      read(`${root}/a/../.env.local`),
      read("../.env", "a"),
      { name: "view", args: { file_path: "../other/.env" } }
    ]
    expect(yield* tags(root, refused)).toEqual(refused.map(() => "Blocked"))
    expect(yield* tags(root, [read(".env.example"), read("src/env.ts"), shell(". ./.env && npm start")])).toEqual(
      Array(3).fill("Upheld")
    )
  })

  test("a secret value may not be copied into another file", function* () {
    const root = guarded()
    const copied = [
      yield* check(root, create("a.js", `\nkey = "${secret}"`)),
      yield* check(root, newFileDiff("a.js", secret).replace("+1 @@", "+2 @@"))
    ]
    expect(copied).toMatchObject(
      Array(2).fill({
        _tag: "Blocked",
        findings: [{ rule: "secret", path: "a.js", line: 2, message: expect.stringContaining("API_KEY in .env") }]
      })
    )
    expect(JSON.stringify(copied)).not.toContain(secret)
    const deleting = (path: string) => ({
      name: "write",
      fileChange: { kind: "delete", path, pre: `API_KEY=${secret}` }
    })
    const kept = [
      create("a/.env", `A=${secret}`),
      create("a.js", "development"),
      modify("a.js", secret, `${secret}\n`),
      [deleting("a"), create("b", secret)]
    ]
    expect(yield* tags(root, kept)).toEqual(kept.map(() => "Upheld"))
    // After a command, the disk already shows the change.
    expect(yield* tags(guarded({ ".env": "" }), [[deleting(".env"), create("b", secret)]])).toEqual(["Blocked"])
    expect(
      yield* tags(guarded({ ".env.example": secret }), [create(".env.example", secret), create("b", secret)])
    ).toEqual(["Blocked", "Upheld"])
  })

  test("a mask may not be written over a value", function* () {
    const changes = [
      modify(".env", `API_KEY=${secret}`, "API_KEY=[redacted]\nA=1"),
      modify(".env", `API_KEY=${secret}`, "API_KEY=new"),
      create("a.md", "[redacted]")
    ]
    expect(yield* tags(guarded(), changes)).toEqual(["Blocked", "Upheld", "Upheld"])
  })

  test("a transaction that changes a file of the rules is still held to the project's secrets", function* () {
    const binding = {
      id: "binding",
      declare: {
        mechanism: "pairing",
        sources: { list: { file: "list" } },
        extract: { all: [{ op: "source", of: "list" }] },
        relate: [{ id: "same", relation: { op: "subset", of: "all", in: "all" }, message: "never" }]
      }
    }
    const root = commitAll(guarded({ list: "a", ".gitignore": ".polydeukes" }, { disciplines: [binding] }))
    const action = Effect.sync(() => write(root, { list: "b", "a.js": secret }))
    const { reason } = yield* Effect.flip(Transaction.run(action, { repoRoot: root }))
    expect(reason).toContain("rule 'secret' broken on a.js")
  })

  test("a mistake is a config that does not load, until the one edit that mends it", function* () {
    const [broken, mended] = ["irreversable: {}", "irreversible: {}"].map(
      (kind) => `adapters: { effect: { rules: [{ id: a, ${kind} }] } }`
    )
    const root = project({ [name]: broken })
    const refusal = {
      _tag: "Blocked",
      fault: "ConfigInvalid",
      reason: expect.stringContaining("'irreversable' in adapters.effect.rules[0]")
    }
    const others = [
      shell("ls"),
      "",
      modify(name, broken, `${broken}\n`),
      modify(name, broken, `${mended}\nstray: 1`),
      modify(name, "{}", mended)
    ]
    expect(yield* Effect.forEach(others, (subject) => check(root, subject))).toMatchObject(others.map(() => refusal))
    expect(yield* tags(root, [modify(name, broken, mended)])).toEqual(["Upheld"])
    write(root, { [name]: mended })
    expect(yield* tags(root, [shell("ls"), shell("npm publish")])).toEqual(["Upheld", "Blocked"])
  })

  test("a key that is spelled with an escape counts", function* () {
    const root = project({ [name]: JSON.stringify(Rules.toConfig(rules)).replace("adapters", "\\u0061dapters") })
    expect(yield* tags(root, [shell("npm publish")])).toEqual(["Blocked"])
  })

  test("under any config, no verdict and no record holds a secret", function* () {
    const token = `ghp_${"a1B2".repeat(9)}`
    const disciplines = [forbid("="), Rules.forbidText({ in: "**", pattern: "up-\\w{8}" })]
    const root = project({ [name]: { disciplines }, "app/.env": `API_KEY=${secret}\nSITE=inner.example\n` })
    const texts = [`a = ${token}`, `${" ".repeat(9)}${"a".repeat(185)}=${secret}`, "SITE=inner.example"]
    const subjects = [
      ...texts.map((text) => create("a.js", text)),
      create(".env.local", "NEW=unsaved"),
      newFileDiff(".env.local", "NEW=unsaved")
    ]
    const verdicts = yield* Effect.forEach(subjects, (subject) => check(root, subject, { enforce: "advise" }))
    const records = readdirSync(join(root, ".polydeukes")).map((each) => join(root, ".polydeukes", each))
    expect(verdicts.map(({ advisories }) => advisories)).toEqual(
      subjects.map(() => expect.stringContaining("[redacted]"))
    )
    expect(JSON.stringify(verdicts) + records.map((path) => readFileSync(path, "utf8"))).not.toMatch(
      /a1B2|4Fz9|made-up|inner|unsaved/
    )
    expect(records.map((path) => statSync(path).mode & 0o777)).toEqual([0o600])
  })
})

it.effect("a scripted spawner stays scripted", () =>
  Effect.gen(function* () {
    yield* Effect.flatMap(TestSpawner.TestSpawner, ({ script }) => script([TestSpawner.upheld()]))
    expect(yield* tags(guarded(), [shell("npm publish")])).toEqual(["Upheld"])
  }).pipe(Effect.provide(TestSpawner.layer))
)
