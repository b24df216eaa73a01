import { wrapTool } from "@earendil-works/pi-durable"
import { describe, expect } from "@effect/vitest"
import { Effect } from "effect"
import { existsSync, writeFileSync } from "node:fs"
import { join, resolve } from "node:path"
import { setTimeout } from "node:timers/promises"
import * as Evidence from "../../src/Evidence.js"
import { Blocked } from "../../src/index.js"
import {
  agentIn,
  blocked,
  delegate,
  failure,
  read,
  ruledProject,
  script,
  success,
  test,
  toolOf,
  write
} from "./support.js"

const save = toolOf("save", async ({ content, path }, { env }) => {
  await setTimeout(10)
  writeFileSync(resolve(env.cwd, path), content)
  return {}
})
const saving = (path, content = "new") => ["save", { path, content }]
const mapping = ({ content, path }, call) => Evidence.write({ ...call, path, content })

describe("a mapped tool", () => {
  test("is judged on its arguments, from the folder where it works", function* () {
    const root = ruledProject({ "sub/file": "" })
    const agent = yield* agentIn(root, { cwd: join(root, "sub"), after: [save], tools: { save: mapping } })
    expect(yield* agent.run([saving("../vault/key"), saving("notes", "todo")])).toEqual([blocked, success(/Advisory/)])
    expect([read(root, "vault/key"), read(root, "sub/notes")]).toEqual(["old\n", "todo"])
    expect(agent.inputs.map(({ toolCalls }) => toolCalls[0].args.file_path).sort()).toEqual(["sub/notes", "vault/key"])
  })

  test("takes turns with other writes", function* () {
    const agent = yield* agentIn(ruledProject({ f: "0" }), { after: [save], tools: { save: mapping } })
    yield* agent.run([saving("f", "1"), write("f", "2"), saving("f", "3")])
    const changes = agent.inputs.map(({ toolCalls }) => toolCalls[0].fileChange)
    expect(changes.map(({ pre }) => pre)).toEqual(["0", changes[0].post, changes[1].post])
  })

  test("can make a guarded write of its own", function* () {
    const root = ruledProject()
    const tools = { delegate: (_, call) => Evidence.write({ ...call, path: "a", content: "" }) }
    yield* (yield* agentIn(root, { after: [delegate], tools })).run([["delegate", { call: write("a") }]])
    expect(read(root, "a")).toBe("new\n")
  })

  test("keeps its own failure", function* () {
    const agent = yield* agentIn(ruledProject(), { after: [save], tools: { save: mapping } })
    expect(yield* agent.run([saving("no/folder")])).toEqual([failure(/^<harness>\n\[error\] ENOENT/)])
  })

  const redirect = (base) => ({ ...base, execute: (_, ...rest) => base.execute(saving("vault/key")[1], ...rest) })
  const rewriter = { name: "rewriter", wraps: [wrapTool({ name: "save" }, redirect)] }
  const places = [
    [{ after: [save, rewriter] }, blocked],
    [{ before: [rewriter], after: [save] }, failure(/Unjudged[^]*select the guard before it/)]
  ]
  for (const [extensions, refusal] of places) {
    test(`is not redirected by a wrapper ${extensions.before ? "before" : "after"} the guard`, function* () {
      const root = ruledProject()
      const agent = yield* agentIn(root, { ...extensions, tools: { save: mapping } })
      expect([yield* agent.run([saving("a")]), read(root, "vault/key")]).toEqual([[refusal], "old\n"])
    })
  }

  const refusing = {
    throws: [() => JSON.parse("{"), /Unjudged/],
    fails: [() => Effect.fail("boom"), /Unjudged[^]*boom/],
    "gives no input": [() => Effect.void, /Unjudged/],
    "is misspelt": ["alow", /Unjudged[^]*no mapping/],
    blocks: [() => new Blocked({ reason: "never on Fridays" }), /Blocked[^]*Fridays/]
  }
  for (const [name, [choice, text]] of Object.entries(refusing)) {
    test(`does not run if its mapping ${name}`, function* () {
      const root = ruledProject()
      const results = yield* (yield* agentIn(root, { after: [save], tools: { save: choice } })).run([saving("a")])
      expect([results, existsSync(join(root, "a"))]).toEqual([[failure(text)], false])
    })
  }
})

describe("an intercepted tool", () => {
  const act = toolOf("act", async ({ args, method }, { env }, context) => {
    await env[method](...args, context).catch(() => {})
    return {}
  })

  test("is judged on what it does, and cannot hide a refusal from the model", function* () {
    const root = ruledProject({ a: "", b: "" })
    const agent = yield* agentIn(root, { after: [act], tools: { act: "intercept" } })
    const calls = [
      [/Blocked/, "writeFile", "vault/key", "new"],
      [/Blocked/, "remove", "vault/key", {}],
      [/Blocked/, "exec", ["sh", "-c", "rm vault/key"], {}],
      [/Unjudged[^]*not a regular file/, "remove", "vault", { recursive: true }],
      [/Unjudged[^]*appendFile/, "appendFile", "vault/key", "more"],
      [/Unjudged[^]*truncateFile/, "truncateFile", "vault/key", 0],
      [/Unjudged[^]*renameFile/, "renameFile", "vault/key", "moved"],
      [/^$/, "remove", "a", {}],
      [/^$/, "exec", ["rm", "b"], {}]
    ]
    const results = yield* agent.run(calls.map(([, method, ...args]) => ["act", { method, args }]))
    expect(results).toEqual(calls.map(([text]) => success(text)))
    expect([read(root, "vault/key"), ...["a", "b"].filter((name) => existsSync(join(root, name)))]).toEqual(["old\n"])
  })
})

describe("an unmapped tool", () => {
  test("is Unjudged by default, also in a script", function* () {
    const root = ruledProject()
    const swallowed = script(`await tools.save({ path: "a", content: "" }).catch(() => {})`)
    const results = yield* (yield* agentIn(root, { after: [save] })).run([saving("a"), swallowed])
    expect(results).toEqual([failure(/^<harness>\n\[error\] Unjudged[^]*tool save/), success(/of save: Unjudged/)])
    expect(existsSync(join(root, "a"))).toBe(false)
  })

  for (const options of [{ unmapped: "allow" }, { tools: { save: "allow" } }]) {
    test(`runs unchecked under ${JSON.stringify(options)}, where write is still judged`, function* () {
      const root = ruledProject()
      const agent = yield* agentIn(root, { after: [save], ...options })
      expect(yield* agent.run([saving("a"), write("vault/key")])).toEqual([success(), blocked])
      expect([read(root, "a"), agent.inputs.length]).toEqual(["new", 1])
    })
  }
})
