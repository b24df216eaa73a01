import { describe, expect } from "@effect/vitest"
import { Effect } from "effect"
import * as fs from "node:fs"
import { join } from "node:path"
import * as Embedded from "../../../src/Embedded.js"
import * as Evidence from "../../../src/Evidence.js"
import { versionsNote } from "../../../src/internal/verbs/fileVersions.js"
import { memorySearch } from "../../../src/index.js"
import * as NodePdks from "../../../src/NodePdks.js"
import * as Pipeline from "../../../src/Pipeline.js"
import * as Rules from "../../../src/Rules.js"
import { runCli } from "../../bin/runCli.js"
import { create, forbid, inputOf, judge, judgeDiff, modify, newFileDiff, shell } from "../../support/calls.js"
import { commitAll, git, project, write } from "../../support/project.js"
import { linesOf, newLog, readFirst, recording, rejudged, replaying, test } from "../../support/replay.js"

const redacting = (path: string) => recording(path, Embedded.layer, { redact: [".env*", "my secrets/"] })
const configured = (config, files = {}) => project({ "polydeukes.config.yaml": config, ...files })
const tags = (verdicts) => verdicts.map(({ _tag }) => _tag)
const afterCalls = (...toolCalls) => ({ ...inputOf(create("a")), session: { userMessages: [], toolCalls } })

/** Records the checks, and expects a log with no secret that replays their verdicts. */
const recorded = function* (checks) {
  const path = newLog()
  const live = yield* redacting(path)(Effect.all(checks))
  const decoded = fs
    .readFileSync(path, "utf8")
    .replace(/(?<="diffBase64url":")[\w-]+/g, (data) => Buffer.from(data, "base64url").toString())
  expect(decoded).not.toContain("hunter")
  expect(tags(yield* replaying(path)(Effect.all(checks)))).toEqual(tags(live))
  return { path, live }
}

describe("redact", () => {
  test("keeps the text out of changes, arguments, commands, history, reasons and findings", function* () {
    const root = configured({ disciplines: [forbid("KEY")] }, { ".env": "KEY=hunter0" })
    fs.symlinkSync(".env", join(root, "alias"))
    const edit = {
      name: "edit",
      args: { path: "./app/.env.local", edits: [{ oldText: "hunter1", newText: "hunter2" }] }
    }
    const long = { name: "write", args: { path: `${root}/my secrets/é`, content: "hunter3".repeat(300) } }
    const { live, path } = yield* recorded([
      judge(root, inputOf(modify(".env", "KEY=hunter4", "KEY=hunter5\nKEY=hunter6"))),
      judge(root, yield* Evidence.write({ repoRoot: root, path: "alias", content: "hunter7" })),
      judge(root, inputOf(shell("echo hunter8 >>.env"), shell('echo hunter9 > "my secrets/a b"'))),
      judge(root, afterCalls(edit)),
      judge(root, afterCalls(edit, long)),
      judge(root, inputOf(create(".gitignore", ".env\nKEY")))
    ])
    const entries = linesOf(path).map((line) => JSON.parse(line))
    expect(entries[1].outcome.findings[1]).toMatchObject({ rule: "forbidden", path: ".env", line: 2 })
    expect([entries[6].request.input.toolCalls[0].fileChange.post, entries[6].outcome.reason]).toEqual([
      ".env\nKEY",
      live[5].reason
    ])
  })

  test("keeps it out of diffs, however they are written, and leaves the other files", function* () {
    const before = "hunter_section\n1\n2\n3\n4\n-- hunter1\n"
    const root = commitAll(
      configured({ disciplines: [forbid("KEY")] }, { ".env": before, "my secrets/é": "hunter2\n" })
    )
    write(root, { ".env": before.replace("-- hunter1", "++ KEY=hunter3"), "my secrets/é": "hunter4\n" })
    const diff = git(root, "diff") + newFileDiff("z", "visible")
    const { path } = yield* recorded(
      [
        diff,
        git(root, "diff", "-U0", "--no-prefix"),
        diff.replaceAll("\n", "\r\n"),
        diff.replace(/^/gm, "  "),
        diff.replace(/^(diff|index) .*\n/gm, ""),
        diff.replace("+++ KEY", "?KEY"),
        "--- a/z\n+++ b/z\n@@ -1,9 +1,9 @@\n-a\n+b\n--- a/.env\n+++ b/.env\n@@ -0,0 +1 @@\n+hunter6\n",
        Buffer.concat([Buffer.from(diff), Buffer.from(newFileDiff("y", "\xe9"), "latin1")]),
        newFileDiff("z") + (yield* versionsNote(newFileDiff("z"), undefined, { ".env": "hunter5" }))
      ].map((each) => judgeDiff(root, each))
    )
    expect(JSON.parse(linesOf(path)[1]).request.diff).toContain(newFileDiff("z", "visible"))
  })

  test("keeps it out of the words of a rule that reads the file while it judges another", function* () {
    const keysOf = (of: string) => [{ op: "source", of }, { op: "lines" }]
    const declare = {
      mechanism: "pairing",
      sources: { env: { file: "my secrets/a" }, example: { file: "example" } },
      extract: { used: keysOf("env"), listed: keysOf("example") },
      relate: [{ id: "listed", relation: { op: "subset", of: "used", in: "listed" }, message: "{value} is not listed" }]
    }
    const root = configured(
      { disciplines: [{ id: "keys", enforce: "block", declare }] },
      { "my secrets/a": "hunter1", example: "a" }
    )
    const { live } = yield* recorded([judge(root, inputOf(create("a")))])
    expect(live[0].reason).toContain("hunter1")
  })

  test("replays no other text for the same file", function* () {
    const root = configured({ protectedPaths: ["vault"] })
    const asking = (text: string) => [
      judge(root, inputOf(create(".env", text))),
      judgeDiff(root, newFileDiff(".env", text))
    ]
    const { path } = yield* recorded(asking("hunter1"))
    expect(tags(yield* replaying(path)(Effect.all(asking("hunter2"))))).toEqual(["Unjudged", "Unjudged"])
  })

  test("replays what an earlier release kept out", function* () {
    const [root, call] = [project(), { name: "write", args: { path: ".env", content: "A=1" } }]
    const session = { userMessages: [], toolCalls: [call] }
    const checks = [
      judge(root, { ...inputOf({ ...call, fileChange: create(".env", "A=1").fileChange }), session }),
      judge(root, inputOf(shell("cat .env.example vault"))),
      ...["A=2", "A=1"].map((line) => judgeDiff(root, `--- /dev/null\n+++ b/.env\n@@ -0,0 +1 @@\n+${line}\n`))
    ]
    const replayed = yield* replaying("test/fixtures/replay/v2-redacted.jsonl")(Effect.all(checks))
    expect(tags(replayed)).toEqual(["Upheld", "Blocked", "Unjudged", "Upheld"])
  })

  test("rejudges what does not depend on the missing text, and no more", function* () {
    const root = configured({ protectedPaths: [".env"] })
    const { path } = yield* recorded([
      judge(root, inputOf(create(".env", "hunter1"))),
      judge(root, inputOf(create(".env.test", "hunter2"))),
      judgeDiff(root, newFileDiff(".env.test", "hunter3")),
      judge(root, inputOf(shell("echo hunter4 > .env.test"))),
      judge(root, afterCalls({ name: "write", args: { path: ".env", content: "hunter5" } }))
    ])
    const rule = forbid("hunter")
    const scoped = { ...rule, declare: { ...rule.declare, scope: { source: "target.path", include: ["^src/"] } } }
    write(root, {
      text: { disciplines: [rule] },
      scoped: { disciplines: [scoped] },
      command: Rules.toConfig([Rules.forbidCommand("hunter")]),
      history: { sessionDisciplines: [readFirst] }
    })
    expect(yield* rejudged(path, root, "scoped")).toEqual(["Blocked", "Upheld", "Upheld", "Upheld", "Upheld"])
    expect(yield* rejudged(path, root, "text")).toEqual(["Blocked", "Unjudged", "Unjudged", "Upheld", "Upheld"])
    expect((yield* rejudged(path, root, "command"))[3]).toBe("Unjudged")
    expect((yield* rejudged(path, root, "history"))[4]).toBe("Unjudged")
  })
})

describe("with no option set", () => {
  const [secret, token] = ["made-up-4Fz9Qw2Xk7", `ghp_${"a1B2".repeat(9)}`]
  const leaks = /4Fz9|a1B2|unsaved/
  const config = {
    ...Rules.toConfig([
      Rules.forbidText({ in: "src", pattern: "ghp_\\w+" }),
      Rules.irreversible(),
      Rules.secret(".env")
    ]),
    memory: { include: ["*.md"] }
  }
  const withSecret = () =>
    configured(config, { ".env": `API_KEY=${secret}`, "a.md": `## Use ${token}\n\nkiwi ${secret}` })
  const call = (text: string) => ({ name: "sh", args: { command: `echo ${text} ${"a".repeat(20_000)}` } })
  const asking = (root: string, value = secret) => [
    judge(root, inputOf(create("src/a.ts", `${root} ${token}`))),
    judge(root, inputOf(create("b.txt", value))),
    judge(root, inputOf(create("b.txt", token))),
    judge(root, inputOf(create(".env", "NEW=unsaved"))),
    judge(root, inputOf(shell("echo NEW=unsaved >> .env"))),
    judge(root, inputOf(shell(`git push -f https://me:${value}@example.test`))),
    judge(root, inputOf(shell(`echo '${value}`))),
    judge(root, inputOf(shell("node --env-file=.env app.js"))),
    judgeDiff(root, newFileDiff("b.txt", value) + newFileDiff(".env", "NEW=unsaved")),
    judgeDiff(root, Buffer.from(newFileDiff("src/a.ts", `\xe9 ${token}`), "latin1")),
    ...[[value], [value, token], [value, token, "a"]].map((texts) =>
      judge(root, { ...inputOf(create("a")), session: { userMessages: [{ text: value }], toolCalls: texts.map(call) } })
    ),
    Effect.merge(memorySearch({ root, query: token }))
  ]
  const rejudging = (root: string, path: string) => Effect.promise(() => runCli(root, "replay", path, "--rejudge"))

  test("a log holds no secret, and replays where the secret files are absent", function* () {
    const [root, path, elsewhere] = [withSecret(), newLog(), project()]
    const live = yield* recording(path)(Effect.all(asking(root)))
    const text = fs.readFileSync(path, "utf8")
    expect(text + Buffer.from(/"diffBase64url":"(.*?)"/.exec(text)[1], "base64url")).not.toMatch(leaks)
    expect(text).toContain("node --env-file=.env app.js")
    expect(tags(live).join()).toMatch(
      /^Blocked,Blocked,Upheld,Upheld,Upheld,Blocked,Unjudged,Upheld,Blocked,Blocked,.*Found$/
    )
    expect(tags(yield* replaying(path)(Effect.all(asking(elsewhere))))).toEqual(tags(live))
    const others = yield* replaying(path)(Effect.all(asking(elsewhere, "another-value-1")))
    expect(others.flatMap(({ kind }, index) => (kind === "NotFound" ? index : []))).toEqual([1, 5, 6, 8, 10, 11, 12])
    expect(fs.readFileSync(join(root, ".polydeukes/memory-log.jsonl"), "utf8")).not.toMatch(leaks)
    for (const args of [
      ["search", "kiwi"],
      ["search", "kiwi", "--json"],
      ["show", "a"]
    ]) {
      const [, output] = yield* Effect.promise(() => runCli(root, ...args))
      expect(output).toContain("kiwi [redacted]")
      if (args[0] === "show") expect(output).not.toMatch(leaks)
    }
  })

  test("a rejudge keeps what unchanged rules found, and applies new ones where it can", function* () {
    const [root, path] = [withSecret(), newLog()]
    yield* recording(path)(Effect.all(asking(root)))
    fs.rmSync(join(root, ".env"))
    expect(yield* rejudging(root, path)).toEqual([
      0,
      expect.stringContaining("0 changed, 0 reworded, 0 unjudged, 13 same")
    ])
    write(root, { paths: Rules.toConfig([Rules.readOnly("b.txt")]), text: { disciplines: [forbid("a1B2")] } })
    expect([(yield* rejudged(path, root, "paths"))[2], (yield* rejudged(path, root, "text"))[2]]).toEqual([
      "Blocked",
      "Unjudged"
    ])
    write(root, { "polydeukes.config.yaml": {} })
    expect(yield* rejudged(path, root)).not.toContain("Blocked")
  })

  test("a log stays sound when a text in its history becomes a secret", function* () {
    const [root, path] = [configured({}), newLog()]
    const after = (...texts) => judge(root, afterCalls(...texts.map(call)))
    const learn = Effect.sync(() => write(root, { ".env": `API_KEY=${secret}` }))
    yield* recording(path)(Effect.all([after(secret), learn, after(secret, "a")]))
    expect(yield* rejudged(path, root)).toEqual(["Upheld", "Upheld"])
    expect(linesOf(path)[2]).not.toMatch(leaks)
  })

  test("a command that only reads a redacted file is logged, and rejudged", function* () {
    const [root, path] = [configured({}), newLog()]
    yield* redacting(path)(
      Effect.all(["cat .env.example", "cp .env.example a"].map((each) => judge(root, inputOf(shell(each)))))
    )
    expect(linesOf(path)[1]).toContain("cat .env.example")
    expect(yield* rejudging(root, path)).toEqual([0, expect.stringContaining("2 same")])
  })

  test("a pipeline's log and report hold no secret", function* () {
    const [repoRoot, log] = [configured({}, { ".env": `API_KEY=${secret}\nSITE=unsaved` }), newLog()]
    const running = (command: string, options = {}) =>
      Pipeline.run({
        repoRoot,
        inputs: { token },
        pipeline: { type: "Pipeline", steps: [{ type: "CallCapability", name: "shell.run", args: { command } }] },
        ...options
      }).pipe(
        Effect.catchTag("Stopped", ({ result }) => Effect.succeed(result)),
        Effect.provide([Embedded.layer, NodePdks.layerSpawner])
      )
    const [shown, failed] = [yield* running("cat .env", { log }), yield* running("cat .env >&2; exit 1")]
    const resumed = yield* running("cat .env", { log, resume: true })
    expect([shown.output.stdout, failed.reason, resumed.status]).toEqual([
      expect.stringContaining(secret),
      expect.stringContaining("[redacted]"),
      "Succeeded"
    ])
    expect(shown.report + failed.report + failed.reason + fs.readFileSync(log, "utf8")).not.toMatch(leaks)
  })
})
