import { expect } from "@effect/vitest"
import { Effect } from "effect"
import { readFileSync } from "node:fs"
import { verdict } from "../../src/Covenant.js"
import * as Evidence from "../../src/Evidence.js"
import * as ReplayLog from "../../src/ReplayLog.js"
import * as Rules from "../../src/Rules.js"
import { commitAll, git, project, write as save } from "../support/project.js"
import { agent, bash, embedded, generate, stream, test } from "./support.js"

const secret = "made-up-8Hq3Vn5Zc1"

const secretProject = () =>
  project({
    "polydeukes.config.yaml": Rules.toConfig([Rules.secret(["**/.env"]), Rules.readOnly(["fixed"], { id: "fixed" })]),
    ".env": `API_KEY=${secret}\n`,
    fixed: ""
  })

test("every result is masked, also that of an allowed tool and of a refused command", embedded, function* () {
  const root = secretProject()
  const handler = ({ command }) => Effect.sync(() => (save(root, { [command]: "new" }), `key ${secret}`))
  const { toolkit } = agent(root, {}, { bash: handler })
  for (const run of [generate, stream]) {
    const results = yield* run(toolkit, [["read", { path: ".env" }], bash("free"), bash("fixed")])
    expect(results.map(({ encodedResult }) => encodedResult)).toMatchObject([
      "API_KEY=[redacted]\n",
      "key [redacted]",
      { _tag: "Blocked", output: "key [redacted]" }
    ])
  }
})

test("so is a handler's failure", embedded, function* () {
  const { toolkit } = agent(secretProject(), {}, { read: () => Effect.fail({ said: `bad key ${secret}` }) })
  const { handle } = yield* toolkit
  expect(yield* Effect.flip(handle("read", { path: "a" }))).toEqual({ said: "bad key [redacted]" })
})

test("so is a value of another worktree that the call names", embedded, function* () {
  const [root, other] = [commitAll(secretProject()), `${project()}/other`]
  git(root, "worktree", "add", "--quiet", other)
  save(other, { ".env": "API_KEY=another-5Tg8Wk2Lp9\n" })
  const { toolkit } = agent(root, {}, { bash: () => Effect.succeed("key another-5Tg8Wk2Lp9") })
  const [{ encodedResult }] = yield* generate(toolkit, [bash(`cd '${other}' && npm start`)])
  expect(encodedResult).toBe("key [redacted]")
})

test("checkRead refuses a secret file, and no other", embedded, function* () {
  const repoRoot = secretProject()
  const checks = [".env", "sub/../.env", "fixed", "polydeukes.config.yaml"].map((path) =>
    Evidence.checkRead({ repoRoot, path })
  )
  expect((yield* Effect.forEach(checks, verdict)).map(({ _tag }) => _tag)).toEqual([
    "Blocked",
    "Blocked",
    "Upheld",
    "Upheld"
  ])
})

test("the log has a command's last verdict beside its masked text", embedded, function* () {
  const [root, path] = [secretProject(), `${project()}/log.jsonl`]
  const { toolkit } = agent(root, {}, { bash: () => Effect.sync(() => (save(root, { fixed: "new", free: "" }), "")) })
  yield* Effect.provide(generate(toolkit, [bash(`make ${secret}`)]), ReplayLog.layer({ path }))
  expect(JSON.parse(readFileSync(path, "utf8").trimEnd().split("\n").at(-1))).toMatchObject({
    type: "command",
    entry: 1,
    command: expect.stringMatching(/^make \[redacted/),
    outcome: { _tag: "Blocked", rules: ["fixed"] }
  })
})
