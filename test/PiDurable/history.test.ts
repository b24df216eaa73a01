import { NodeExecutionEnv } from "@earendil-works/pi-durable/env/node"
import { CodingTools } from "@earendil-works/pi-durable/tools"
import { expect } from "@effect/vitest"
import { Effect } from "effect"
import { cpSync, symlinkSync } from "node:fs"
import { homedir } from "node:os"
import { join, relative } from "node:path"
import { pathToFileURL } from "node:url"
import { context, openAgent } from "../fixtures/piDurable/agent.mjs"
import { project, write as save } from "../support/project.js"
import { agentIn, edit, failure, readBeforeEdit, success, test, write } from "./support.js"

const readFirst = (files = {}) => project({ "polydeukes.config.yaml": readBeforeEdit, "a.ts": "old", ...files })
const reading = (path) => ["read", { path }]
const unread = failure(/Blocked[^]*before you change it/)

/** Runs one turn of another harness under the same guard, and gives the last result. */
const turnOf = (guard, options, ...rounds) =>
  Effect.promise(async () => {
    const agent = await openAgent({ extensions: [guard, CodingTools], storage: project(), ...options })
    return (await agent.run(rounds).finally(agent.close)).at(-1)
  })

test("each finished call is read once, and shared by later checks", function* () {
  const agent = yield* agentIn(readFirst())
  yield* agent.run([write("1")], [write("2"), write("3")], [write("4")])
  const [, second, , last] = agent.inputs.map(({ session }) => session.toolCalls)
  expect(last.map(({ args }) => args.file_path).sort()).toEqual(["1", "2", "3"])
  expect(last[0]).toBe(second[0])
})

test("a rule added in mid-conversation sees the whole history", function* () {
  const root = project({ "polydeukes.config.yaml": "protectedPaths: [vault]", "a.ts": "old", "b.ts": "old" })
  const agent = yield* agentIn(root)
  yield* agent.run([reading("a.ts")], [write("c.ts")])
  save(root, { "polydeukes.config.yaml": readBeforeEdit })
  expect((yield* agent.run([write("a.ts"), write("b.ts")])).slice(2)).toEqual([success(), unread])
})

test("one guard keeps apart the conversations of two harnesses, and of a storage that was restored", function* () {
  const [cwd, storage, backup] = [readFirst(), project(), project()]
  const { guard } = yield* agentIn(cwd)
  yield* turnOf(guard, { cwd, storage }, [write("b.ts")])
  cpSync(storage, backup, { recursive: true })
  expect(yield* turnOf(guard, { cwd, storage }, [reading("a.ts")], [write("a.ts")])).toEqual(success())
  const padding = Array.from({ length: 3 }, () => [reading("gone")])
  expect(yield* turnOf(guard, { cwd }, ...padding, [write("a.ts")])).toEqual(unread)
  expect(yield* turnOf(guard, { cwd, storage: backup }, ...padding, [write("a.ts")])).toEqual(unread)
  const restarted = yield* agentIn(cwd)
  expect(yield* turnOf(restarted.guard, { cwd, storage }, [write("a.ts")])).toEqual(success())
})

test("a file is one file however a read spelled it", function* () {
  const names = ["home", "url", "a space", "at", "real"]
  const root = readFirst(Object.fromEntries(names.map((name) => [name, "old"])))
  const outside = join(project({ file: "old" }), "file")
  symlinkSync("real", join(root, "link"))
  const spellings = [
    `~/${relative(homedir(), join(root, "home"))}`,
    pathToFileURL(join(root, "url")).href,
    "a\u00A0space",
    "@at",
    "link",
    outside
  ]
  const edits = spellings.map((path) => edit(path, "old", "new"))
  const results = yield* (yield* agentIn(root)).run(spellings.map(reading), edits)
  expect(results).toEqual([...spellings, ...edits].map(() => success()))
})

/** Runs each list of turns in the folder that stands before it, and gives the results of all calls. */
const runInFolders = Effect.fnUntraced(function* (...stays) {
  const root = readFirst({ "one/a.ts": "old", "two/a.ts": "old" })
  const { guard } = yield* agentIn(root)
  const env = ({ cwd }) => new NodeExecutionEnv({ cwd })
  return yield* Effect.promise(async () => {
    const { close, conversation, run } = await openAgent({ env, extensions: [guard, CodingTools], storage: project() })
    let results
    try {
      for (const [folder, turns] of stays) {
        await conversation.configure({ cwd: join(root, folder) }, context)
        results = await run(turns)
      }
      return results
    } finally {
      await close()
    }
  })
})

const readInOne = ["one", [[reading("a.ts")]]]
const writeBothFromTwo = ["two", [[write("a.ts")], [write("../one/a.ts")]]]

test("a read stays a read of the folder where it was made", function* () {
  expect(yield* runInFolders(readInOne, writeBothFromTwo)).toEqual([success(), unread, success()])
})

test("a read in another folder stays there, although both checks around it ran in one folder", function* () {
  const results = yield* runInFolders(["two", [[write("new.ts")]]], readInOne, writeBothFromTwo)
  expect(results).toEqual([success(), success(), unread, success()])
})
