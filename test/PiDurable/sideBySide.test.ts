// Writes to different files run side by side, unless the verdict on one could depend on the other.
import { NodeExecutionEnv } from "@earendil-works/pi-durable/env/node"
import { describe, expect } from "@effect/vitest"
import { Deferred, Duration, Effect, Fiber } from "effect"
import { linkSync } from "node:fs"
import { join } from "node:path"
import { setTimeout } from "node:timers/promises"
import { withWriteLock } from "../../src/internal/workspace/service/writeLock.js"
import { soleFileOf } from "../../src/internal/workspace/steps/soleFile.js"
import { linked, project } from "../support/project.js"
import { agentIn, blocked, read, readBeforeEdit, ruledProject, success, test, write } from "./support.js"

const holding = (root: string, soleFile: () => string | undefined, use) =>
  withWriteLock(root, Duration.infinity, soleFile, (lock) => Effect.flatMap(lock.take, () => use(lock)))

test("a write does not wait for one to another file", function* () {
  const root = ruledProject()
  const [env, bothBegun] = [new NodeExecutionEnv({ cwd: root }), Promise.withResolvers()]
  const writeFile = env.writeFile.bind(env)
  let begun = 0
  env.writeFile = async (...args) => {
    if (++begun === 2) bothBegun.resolve()
    await bothBegun.promise
    return writeFile(...args)
  }
  const agent = yield* agentIn(root, { env })
  expect(yield* agent.run([write("a"), write("vault/key"), write("b")])).toEqual([success(), blocked, success()])
  expect([read(root, "a"), read(root, "b"), read(root, "vault/key")]).toEqual(["new\n", "new\n", "old\n"])
})

test("two names of one file are each judged on the text that they replace", function* () {
  const root = ruledProject({ a: "0" })
  linkSync(join(root, "a"), join(root, "b"))
  const env = new NodeExecutionEnv({ cwd: root })
  const writeFile = env.writeFile.bind(env)
  env.writeFile = (...args) => setTimeout(50).then(() => writeFile(...args))
  const agent = yield* agentIn(root, { env })
  yield* agent.run([write("a", "1"), write("b", "2")])
  const [first, second] = agent.inputs.map(({ toolCalls }) => toolCalls[0].fileChange)
  expect([first.pre, second.pre]).toEqual(["0", first.post])
})

test("a hundred writes in one turn all land, and the next turn sees each once", function* () {
  const agent = yield* agentIn(ruledProject())
  const writes = Array.from({ length: 100 }, (_, index) => write(`new/${index}`))
  expect(yield* agent.run(writes, [write("last")])).toEqual(Array(101).fill(success()))
  const seen = agent.inputs.at(-1).session.toolCalls.map(({ args }) => args.file_path)
  expect(seen.toSorted()).toEqual(writes.map(([, { path }]) => path).toSorted())
})

test("writes are judged and end in the order in which they came, whichever is ready first", function* () {
  const [root, events] = [project(), []]
  const call = (name: string, delay: number) =>
    holding(
      root,
      () => `/${name}`,
      Effect.fnUntraced(function* ({ judgeInOrder, endInOrder }) {
        yield* Effect.promise(() => setTimeout(delay))
        yield* judgeInOrder(Effect.sync(() => events.push(`judged ${name}`)))
        yield* Effect.promise(() => setTimeout(delay))
        yield* endInOrder
        events.push(`ended ${name}`)
      })
    )
  yield* Effect.all([call("a", 30), call("b", 0)], { concurrency: "unbounded" })
  expect(events).toEqual(["judged a", "judged b", "ended a", "ended b"])
})

test("writes that wait behind one that runs alone are asked for their files only after it", function* () {
  const [root, ends, asked] = [project(), yield* Deferred.make<void>(), []]
  const hold = (name: string | undefined) => {
    const soleFile = () => (name && asked.push(name), name)
    return holding(root, soleFile, () => Deferred.await(ends))
  }
  const all = yield* Effect.fork(Effect.forEach([undefined, "a", "b"], hold, { concurrency: "unbounded" }))
  yield* Effect.promise(() => setTimeout(20))
  expect(asked).toEqual([])
  yield* Deferred.succeed(ends, undefined)
  yield* Fiber.join(all)
})

test("a write waits for one to a file that it needs as a folder", function* () {
  const root = project()
  const holders = []
  for (const name of ["a", "ab", "a/b"]) {
    const hold = () =>
      Effect.zipRight(
        Effect.sync(() => holders.push(name)),
        Effect.never
      )
    yield* Effect.fork(holding(root, () => `${root}/${name}`, hold))
  }
  yield* Effect.promise(() => setTimeout(20))
  expect(holders).toEqual(["a", "ab"])
})

test("only so many writes hold the lock at once, so that a burst cannot use up the descriptors", function* () {
  const root = project()
  let holders = 0
  const hold = () =>
    Effect.zipRight(
      Effect.sync(() => holders++),
      Effect.never
    )
  for (let index = 0; index < 100; index++) yield* Effect.fork(holding(root, () => `/${index}`, hold))
  yield* Effect.promise(() => setTimeout(20))
  expect(holders).toBe(32)
})

describe("a write runs alone", () => {
  const soleFile = (repoRoot: string, path: string, configLayer?: string) =>
    Effect.map(soleFileOf({ repoRoot, configLayer }, join(repoRoot, path)), (name) => name())

  const readsFile = {
    id: "listed",
    declare: {
      mechanism: "controlled-vocabulary",
      sources: { list: { file: "list" } },
      extract: { known: [{ op: "source", of: "list" }, { op: "lines" }], used: [{ op: "source", of: "post" }] },
      relate: [{ id: "known", relation: { op: "subset", of: "used", in: "known" }, message: "unknown" }]
    }
  }

  test("if it changes what the judge reads, or goes through a link", function* () {
    const root = linked(ruledProject({ "layer.yaml": { disciplines: [] } }), { dangling: "target" })
    expect(yield* soleFile(root, "a", "layer.yaml")).toBeDefined()
    for (const path of ["polydeukes.config.yaml", "polydeukes.config.json", "layer.yaml", "api/.env", "dangling"]) {
      expect(yield* soleFile(root, path, "layer.yaml"), path).toBeUndefined()
    }
  })

  test("if the judge reads its file through a link, or as an example of a secret file", function* () {
    const files = { "conf/local": "KEY=made-up-8Hq3Vn5Zc1\n", "conf/rules": "disciplines: []\n" }
    const root = linked(ruledProject(files), { ".env": "conf/local", "layer.yaml": "conf/rules" })
    expect(yield* soleFile(root, "conf/other", "layer.yaml")).toBeDefined()
    for (const path of ["conf/local", "conf/rules", ".env.example"]) {
      expect(yield* soleFile(root, path, "layer.yaml"), path).toBeUndefined()
    }
  })

  test("if a rule reads a file or the earlier calls, or the config does not load", function* () {
    const roots = [
      ruledProject({ list: "" }, { disciplines: [readsFile] }),
      project({ "polydeukes.config.yaml": readBeforeEdit }),
      project({ "polydeukes.config.yaml": "{" })
    ]
    for (const root of roots) expect(yield* soleFile(root, "a")).toBeUndefined()
  })

  test("beside one to the same file through a linked folder, or in another letter case", function* () {
    const root = linked(ruledProject({ "src/old": "" }), { lib: "src" })
    const names = yield* Effect.forEach(["src/a", "lib/a", "src/A", "src/b"], (path) => soleFile(root, path))
    expect(names.map((name) => name === names[0])).toEqual([true, true, true, false])
  })
})
