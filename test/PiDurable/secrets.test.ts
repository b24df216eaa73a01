import { expect } from "@effect/vitest"
import { Effect } from "effect"
import { symlinkSync } from "node:fs"
import * as History from "../../src/History.js"
import * as Rules from "../../src/Rules.js"
import { commitAll, git, project, write } from "../support/project.js"
import { agentIn, bash, failure, script, success, test, toolOf } from "./support.js"

const secret = "made-up-8Hq3Vn5Zc1"

const secretProject = () =>
  project({
    "polydeukes.config.yaml": Rules.toConfig([Rules.secret(["**/.env"]), Rules.readOnly(["fixed"])]),
    ".env": `MODE=development\nAPI_KEY=${secret}\n`,
    fixed: "text"
  })

test("the read tool is refused a secret file under any name, and no other", function* () {
  const root = secretProject()
  symlinkSync(".env", `${root}/link`)
  const results = yield* (yield* agentIn(root)).run(["./.env", "link", "fixed"].map((path) => ["read", { path }]))
  expect(results).toEqual([failure(/holds secrets/), failure(/holds secrets/), success(/^text$/)])
})

test("a value is masked however a command prints it, and whatever becomes of its file", function* () {
  const root = secretProject()
  const commands = [
    "cat .env",
    "cat .env; exit 1",
    "echo 'head -c 30 .env; sleep 0.2; tail -c +31 .env' > slow.sh; sh slow.sh",
    "cat .env; touch fixed/x || rm fixed",
    "mkdir api; tr 8 9 < .env > api/.env; cat api/.env",
    "cat .env; rm .env"
  ]
  const results = yield* (yield* agentIn(root)).run(...commands.map((command) => [bash(command)]))
  for (const { text } of results) expect(text).toContain("MODE=development\nAPI_KEY=[redacted]\n")
})

test("so is a value of another worktree that the command names", function* () {
  const root = commitAll(secretProject())
  const other = `${project()}/other`
  git(root, "worktree", "add", "--quiet", other)
  write(other, { ".env": "API_KEY=another-5Tg8Wk2Lp9\n" })
  const results = yield* (yield* agentIn(root)).run([bash(`cd '${other}' && grep -rh API_KEY .`)])
  expect(results).toEqual([success(/API_KEY=\[redacted\]/)])
})

test("so it is in any other tool's result or error, in a script, and in the history", function* () {
  const root = secretProject()
  const tools = [
    toolOf("returns", async () => ({ output: [{ type: "text", text: secret }] })),
    toolOf("throws", () => Promise.reject(new Error(secret)))
  ]
  const agent = yield* agentIn(root, { after: tools, tools: { returns: "allow" }, unmapped: "allow" })
  const printing = script(`return (await tools.bash({ command: "echo ${secret}" })).output`)
  const results = yield* agent.run(
    [["returns", {}], ["throws", {}], printing],
    [bash("echo NEW=unsaved-1 >> .env; rm fixed")]
  )
  expect(results.slice(0, 3).map(({ text }) => text)).toEqual(Array(3).fill(expect.stringContaining("[redacted]")))
  const steps = yield* History.list({ repoRoot: root })
  const shown = JSON.stringify([results, yield* Effect.forEach(steps, ({ id }) => History.get({ repoRoot: root, id }))])
  expect([steps.length, shown.includes(secret), shown.includes("unsaved-1")]).toEqual([2, false, false])
})
