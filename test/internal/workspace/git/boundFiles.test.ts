import { expect } from "@effect/vitest"
import { Effect } from "effect"
import { readFileSync, rmSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import * as Git from "../../../../src/Git.js"
import * as NodePdks from "../../../../src/NodePdks.js"
import { runCli } from "../../../bin/runCli.js"
import { bin, newFileDiff } from "../../../support/calls.js"
import { commitAll, git, project, write } from "../../../support/project.js"
import { hashOf, newLog, recording, rejudged } from "../../../support/replay.js"
import { reason, tagOn, test, text, verdictOn } from "./support.js"

/** Every line that is added under `src/` must be a line of the bound file. */
const listedIn = (file: string) => ({
  disciplines: [
    {
      id: "listed",
      enforce: "block",
      declare: {
        mechanism: "controlled-vocabulary",
        sources: { list: { file } },
        scope: { source: "target.path", include: ["^src/"] },
        supply: { list: "empty" },
        extract: {
          used: [{ op: "source", of: "post" }, { op: "lines" }],
          known: [{ op: "source", of: "list" }, { op: "lines" }]
        },
        relate: [{ id: "known", relation: { op: "subset", of: "used", in: "known" }, message: "{value} is unlisted" }]
      }
    }
  ]
})

const staging = (files: object, config: object = listedIn("é list")) => {
  const repoRoot = commitAll(project({ "polydeukes.config.json": config, ...files }))
  write(repoRoot, { "src/a": "KEY\n" })
  git(repoRoot, "add", "src")
  return repoRoot
}

test("a rule reads the staged or committed text of a bound file", function* () {
  const repoRoot = staging({ "é list": "OTHER\n" })
  write(repoRoot, { "é list": "KEY\n" })
  expect(yield* tagOn(repoRoot, Git.workingTree({ repoRoot }))).toBe("Upheld")
  const early = yield* Git.staged({ repoRoot })
  git(repoRoot, "commit", "--quiet", "--message=use")
  commitAll(repoRoot)
  expect(yield* tagOn(repoRoot, Effect.succeed(early))).toBe("Blocked")
  const commits = yield* Git.commits({ repoRoot, range: "HEAD~2.." })
  expect(yield* Effect.forEach(commits, ({ diff }) => tagOn(repoRoot, diff))).toEqual(["Blocked", "Upheld"])
  expect(yield* tagOn(repoRoot, Git.range({ repoRoot, range: "HEAD~2..HEAD~" }))).toBe("Blocked")
  rmSync(join(repoRoot, "é list"))
  expect(yield* tagOn(repoRoot, Git.range({ repoRoot, range: "HEAD~2.." }))).toBe("Upheld")
})

test("an untracked file is absent, an ignored one is read from disk, and a layer's counts too", function* () {
  const repoRoot = staging({ layer: listedIn("é list") }, {})
  const options = { repoRoot, configLayer: "layer" }
  expect((yield* verdictOn(repoRoot, Git.staged({ repoRoot }), options)).reason).toContain(
    "pass the same configLayer to Git"
  )
  write(repoRoot, { "é list": "KEY\n" })
  expect(yield* tagOn(repoRoot, Git.staged(options), options)).toBe("Blocked")
  write(repoRoot, { ".gitignore": "é list\n" })
  expect(yield* tagOn(repoRoot, Git.staged(options), options)).toBe("Upheld")
})

test("a copy of the diff is judged alike, logged alike, and judged again alike", function* () {
  const repoRoot = staging({ "é list": "OTHER\n" })
  write(repoRoot, { "é list": "KEY\n", "src/latin": Buffer.of(0xe9) })
  git(repoRoot, "add", "src")
  const diff = yield* Git.staged({ repoRoot })
  const logs = [newLog(), newLog(), newLog()]
  for (const [i, copy] of [diff, new Uint8Array(diff), Buffer.from(diff).toString()].entries()) {
    const outcome = yield* recording(logs[i])(verdictOn(repoRoot, Effect.succeed(copy)))
    expect(outcome.findings.map(({ message }) => message)).toContain("KEY is unlisted")
  }
  expect(yield* hashOf(logs[0])).toBe(yield* hashOf(logs[1]))
  expect(readFileSync(logs[0], "utf8")).toContain('"files":{"é list":"OTHER\\n"}')
  expect(yield* rejudged(logs[2], repoRoot)).toEqual(["Blocked"])
})

test("a patch cannot say what a bound file holds", function* () {
  const repoRoot = staging({ "é list": "KEY\n" })
  write(repoRoot, { "é list": "OTHER\n" })
  const diff = yield* text(Git.staged({ repoRoot }))
  expect(yield* tagOn(repoRoot, Effect.succeed(diff))).toBe("Upheld")
  const other = newFileDiff("src/b", "KEY")
  for (const forged of [diff.replaceAll("KEY", "NEW"), other + diff, diff + other, diff.replace(/\t[^\t]*$/, "")]) {
    expect(yield* tagOn(repoRoot, Effect.succeed(forged))).toBe("Unjudged")
  }
  write(repoRoot, { patch: diff })
  const [status, output] = yield* Effect.promise(() => runCli(repoRoot, "diff", "--file", "patch"))
  expect([status, output]).toEqual([3, expect.stringContaining("made by another process")])
})

test("a link is followed within the staged files", function* () {
  const repoRoot = staging({ real: "OTHER\n" })
  symlinkSync("real", join(repoRoot, "é list"))
  git(repoRoot, "add", "--all")
  write(repoRoot, { real: "KEY\n" })
  expect(yield* tagOn(repoRoot, Git.staged({ repoRoot }))).toBe("Blocked")
})

test("an executable is refused by the file's name, and only when the disk holds another version", function* () {
  const repoRoot = staging({ "é list": "KEY\n", ".gitattributes": "* text eol=crlf\n" })
  const spawned = verdictOn(repoRoot, Git.staged({ repoRoot }), { executable: bin("pdks-embedded") }).pipe(
    Effect.provide(NodePdks.layer)
  )
  write(repoRoot, { "é list": "KEY\r\n" })
  expect((yield* spawned)._tag).toBe("Upheld")
  write(repoRoot, { "é list": "KEY\nMORE\n" })
  expect(yield* spawned).toMatchObject({ _tag: "Unjudged", reason: expect.stringContaining("é list") })
  git(repoRoot, "reset", "--quiet")
  git(repoRoot, "add", "é list")
  write(repoRoot, { "é list": "" })
  expect((yield* spawned)._tag).toBe("Upheld")
})

test("a runaway scope pattern is stopped", function* () {
  const config = listedIn("é list")
  config.disciplines[0].declare.scope.include = [String.raw`^(a+)+\1$`]
  const repoRoot = staging({}, config)
  write(repoRoot, { [`${"a".repeat(60)}b`]: "" })
  git(repoRoot, "add", "--all")
  expect(yield* verdictOn(repoRoot, Git.staged({ repoRoot }))).toMatchObject({ kind: "Timeout" })
})

test("a bound file with a line break in its name is refused, since git would look up another", function* () {
  const repoRoot = staging({ "a\nb": "KEY\n" }, listedIn("a\nb"))
  expect(yield* reason(Git.staged({ repoRoot }))).toContain("git cannot look up")
})
