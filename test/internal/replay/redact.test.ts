import { describe, expect } from "@effect/vitest"
import { Effect } from "effect"
import * as fs from "node:fs"
import { join } from "node:path"
import * as Embedded from "../../../src/Embedded.js"
import * as Evidence from "../../../src/Evidence.js"
import { attachFileVersions } from "../../../src/internal/verbs/fileVersions.js"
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
    expect(live[0].reason).toContain("hunter5")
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
        Buffer.concat([Buffer.from(diff), Buffer.from(newFileDiff("y", "\xe9"), "latin1")]),
        attachFileVersions(Buffer.from(newFileDiff("z")), () => Effect.succeed({ ".env": "hunter5" }))
      ].map((each) => judgeDiff(root, each))
    )
    expect(JSON.parse(linesOf(path)[1]).request.diff).toContain(newFileDiff("z", "visible"))
  })

  test("keeps it out of the words of a rule that reads the file while it judges another", function* () {
    const keysOf = (of: string) => [{ op: "source", of }, { op: "lines" }]
    const declare = {
      mechanism: "pairing",
      sources: { env: { file: ".env" }, example: { file: "example" } },
      extract: { used: keysOf("env"), listed: keysOf("example") },
      relate: [{ id: "listed", relation: { op: "subset", of: "used", in: "listed" }, message: "{value} is not listed" }]
    }
    const root = configured(
      { disciplines: [{ id: "keys", enforce: "block", declare }] },
      { ".env": "hunter1", example: "a" }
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
      history: { sessionDisciplines: [readFirst] }
    })
    expect(yield* rejudged(path, root, "scoped")).toEqual(["Blocked", "Upheld", "Upheld", "Unjudged", "Upheld"])
    expect(yield* rejudged(path, root, "text")).toEqual(["Blocked", "Unjudged", "Unjudged", "Unjudged", "Upheld"])
    expect((yield* rejudged(path, root, "history"))[4]).toBe("Unjudged")
  })
})
