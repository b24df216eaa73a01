import { afterEach, describe, expect, it, vi } from "@effect/vitest"
import { Cause, Config, ConfigProvider, Effect, Exit, Fiber, Scheduler, Scope, TestClock } from "effect"
import { execa } from "execa"
import { chmodSync, existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs"
import { dirname, join, relative } from "node:path"
import { gzipSync } from "node:zlib"
import { checkCovenant, guard, memorySearch } from "../src/index.js"
import * as NodePdks from "../src/NodePdks.js"
import { boundedSpawn } from "../src/internal/verbs/child.js"
import { create, executableFile, hit, inputOf, judge, judgeDiff, outcome, stub } from "./support/calls.js"
import { project } from "./support/project.js"

const live = (name: string, body) => it.live(name, () => Effect.gen(body).pipe(Effect.provide(NodePdks.layer)))
const input = inputOf(create("a.txt"))
const MiB = 2 ** 20

const isAlive = (pid: number) => {
  try {
    return process.kill(pid, 0)
  } catch {
    return false
  }
}

/** Waits in real time for a stub to write its pid. */
const pidIn = (root: string, name = "pid") =>
  Effect.promise(() =>
    vi.waitUntil(() => existsSync(join(root, name)) && parseInt(readFileSync(join(root, name), "utf8")), 60_000)
  )

afterEach(() => vi.unstubAllEnvs())

describe("a judge that never ran is no consent", () => {
  for (const enforce of ["block", "advise"] as const) {
    for (const [script, kind] of [
      ["exit 1", "Status"],
      ["exit 3", "Status"],
      ["kill -KILL $$", "Signal"]
    ]) {
      live(`${script} under ${enforce}`, function* () {
        const check = checkCovenant({ repoRoot: ".", input, enforce, executable: stub(script) })
        expect(yield* outcome(guard(Effect.die("ran"), check))).toMatchObject({ _tag: "Unjudged", kind })
      })
    }
  }

  const foreign = () => Buffer.from(readFileSync("/bin/true")).fill(2, 18, 19)
  const downloads = {
    "an empty file": () => "",
    zeros: () => new Uint8Array(4096),
    "text with no #!": () => "exit 0\n",
    "an archive": () => gzipSync("pdks"),
    "a #! with no interpreter": () => "#!\nexit 0\n",
    "a #! after a BOM": () => "\uFEFF#!/bin/sh\nexit 0\n",
    "a script saved with CRLF": () => "#!/bin/sh\r\nexit 0\r\n",
    "a script whose interpreter is empty": () => "#!./empty\nexit 0\n",
    "a program cut short in its header": () => readFileSync("/bin/true").subarray(0, 500),
    "another machine's program": foreign
  }
  for (const [name, content] of Object.entries(downloads)) {
    live(`${name} is no program`, function* () {
      const root = project({ empty: "" })
      chmodSync(join(root, "empty"), 0o755)
      const result = yield* judge(root, input, { executable: executableFile(content()) })
      expect(result).toEqual({ _tag: "Unjudged", kind: "Spawn", reason: expect.stringContaining("is not a program") })
    })
  }

  live("a root that is missing or a file is the one blamed", function* () {
    const folder = project({ file: "" })
    for (const [name, cause] of [
      ["gone", "does not exist"],
      ["file", "is not a folder"]
    ]) {
      const { reason } = yield* judge(join(folder, name), input, { executable: stub("exit 0") })
      expect(reason).toBe(`the root ${join(folder, name)} ${cause}`)
    }
  })

  live("an argument that the system refuses is a typed failure", function* () {
    const failure = yield* Effect.flip(
      memorySearch({ root: ".", query: "x".repeat(4 * MiB), executable: stub("exit 0") })
    )
    expect(failure).toMatchObject({ kind: "Spawn", reason: expect.stringContaining("E2BIG") })
  })
})

describe("the executable", () => {
  live("is the first executable regular file in an absolute PATH directory", function* () {
    const planted = dirname(stub("echo planted >&2"))
    const unusable = [project({ "pdks/folder": "" }), project({ pdks: "#!/bin/sh\n" }), join(stub(""), "below-a-file")]
    const usable = ["first", "second"].map((word) => dirname(stub(`echo ${word} >&2`)))
    vi.stubEnv("PATH", ["", ".", relative(".", planted), ...unusable, ...usable].join(":"))
    expect(yield* judge(planted, input)).toEqual({ _tag: "Upheld", advisories: "first\n" })
  })

  live("is NotFound when PATH has none, or when a bare name is not in the caller's folder", function* () {
    const folder = dirname(stub("exit 0"))
    vi.stubEnv("PATH", folder)
    expect(yield* judge(folder, input, { executable: "pdks" })).toMatchObject({ kind: "NotFound" })
    vi.stubEnv("PATH", project())
    expect(yield* judge(folder, input)).toMatchObject({ kind: "NotFound" })
  })

  live("runs as spelled, in the root, with the input on stdin", function* () {
    const root = project()
    const link = join(project(), "link")
    symlinkSync(stub('{ echo "$0"; pwd; cat; } >&2'), link)
    const { advisories } = yield* judge(relative(".", root), input, { executable: relative(".", link) })
    expect(advisories).toBe(`${link}\n${root}\n${JSON.stringify(input)}`)
  })

  live("without permission to run is Unjudged", function* () {
    const executable = join(project({ pdks: "#!/bin/sh\n" }), "pdks")
    expect(yield* judge(".", input, { executable })).toMatchObject({
      kind: "Spawn",
      reason: expect.stringContaining("EACCES")
    })
  })

  live("that cannot start gives up its descriptors with its slot", function* () {
    const executable = join(project({ pdks: "#!/bin/sh\n" }), "pdks")
    const descriptors = Effect.sync(() => readdirSync("/dev/fd").length)
    const before = yield* descriptors
    const counts = yield* Effect.replicateEffect(Effect.zipRight(judge(".", input, { executable }), descriptors), 100, {
      concurrency: "unbounded"
    })
    expect(Math.max(...counts) - before).toBeLessThan(32)
  })

  it.live("and the deadline can come from Config, and a call's own win", () =>
    Effect.gen(function* () {
      expect(yield* judge(".", input)).toMatchObject({ kind: "Timeout" })
      expect(yield* judge(".", input, { timeout: Infinity })).toMatchObject({ _tag: "Blocked" })
      expect(yield* judge(".", input, { timeout: Infinity, executable: stub("exit 0") })).toMatchObject({
        _tag: "Upheld"
      })
    }).pipe(
      Effect.provide(NodePdks.layerConfig({ executable: Config.string("BIN"), timeout: Config.duration("LIMIT") })),
      Effect.withConfigProvider(ConfigProvider.fromJson({ BIN: stub("exit 2"), LIMIT: "0 millis" }))
    )
  )
})

describe("pipes", () => {
  live("a quick exit never loses its reason", function* () {
    const results = yield* Effect.replicateEffect(judge(".", input, { executable: stub("echo why >&2; exit 2") }), 200)
    expect(results).toEqual(Array(200).fill({ _tag: "Blocked", reason: "why\n" }))
  })

  live("nor does 1 MiB on each pipe before the child reads", function* () {
    const executable = stub(`head -c ${MiB} /dev/zero; head -c ${MiB} /dev/zero >&2; cat >/dev/null; exit 2`)
    const summary = Effect.map(
      judgeDiff(".", "x".repeat(MiB), { executable }),
      ({ _tag, reason }) => `${_tag} ${reason.length}`
    )
    expect(yield* Effect.replicateEffect(summary, 200, { concurrency: 4 })).toEqual(Array(200).fill(`Blocked ${MiB}`))
  })

  live("4 MiB of unread stdin leaves the status standing", function* () {
    const check = judgeDiff(".", "x".repeat(4 * MiB), { executable: stub("exit 2") })
    expect((yield* Effect.replicateEffect(check, 20)).map(({ _tag }) => _tag)).toEqual(Array(20).fill("Blocked"))
  })

  live("5 MiB of search results arrive whole", function* () {
    const results = Array.from({ length: 33_000 }, (_, i) => ({ ...hit, id: `docs/${i}` }))
    const root = project({ out: { results } })
    expect(readFileSync(join(root, "out")).length).toBeGreaterThan(5 * MiB)
    expect(yield* memorySearch({ root, query: "q", executable: stub("cat out") })).toMatchObject({ hits: results })
  })

  live("endless output is TooLarge", function* () {
    expect(yield* judge(".", input, { executable: stub("exec cat /dev/zero") })).toMatchObject({ kind: "TooLarge" })
  })

  live("a descendant's late text is kept when there is no deadline", function* () {
    const executable = stub("(sleep 0.2; echo late >&2) & exit 2")
    expect(yield* judge(".", input, { executable })).toEqual({ _tag: "Blocked", reason: "late\n" })
  })
})

describe("deadlines and interruption", () => {
  const onTestClock = (name: string, body, layer = NodePdks.layer) =>
    it.effect(name, () => Effect.gen(body).pipe(Effect.provide(layer)))
  const stubborn = "trap '' TERM; echo $$ > pid; exec sleep 600"

  onTestClock("a child that ignores SIGTERM and its stdin is gone after the deadline", function* () {
    const root = project()
    const fiber = yield* Effect.fork(judgeDiff(root, "x".repeat(4 * MiB), { executable: stub(stubborn), timeout: 100 }))
    const pid = yield* pidIn(root)
    yield* TestClock.adjust(100)
    expect(yield* Fiber.join(fiber)).toMatchObject({ kind: "Timeout" })
    expect(isAlive(pid)).toBe(false)
  })

  onTestClock("and after an interruption", function* () {
    const root = project()
    const fiber = yield* Effect.fork(judge(root, input, { executable: stub(stubborn), timeout: 100 }))
    const pid = yield* pidIn(root)
    expect(Exit.isInterrupted(yield* Fiber.interrupt(fiber))).toBe(true)
    expect(isAlive(pid)).toBe(false)
  })

  onTestClock("a descendant that holds a pipe meets the deadline, and is left to the host", function* () {
    const root = project()
    const executable = stub("sleep 30 & echo $! > pid; echo $$ > child; exit 0")
    const fiber = yield* Effect.fork(judge(root, input, { executable, timeout: 100 }))
    const [descendant, child] = [yield* pidIn(root), yield* pidIn(root, "child")]
    yield* Effect.promise(() => vi.waitUntil(() => !isAlive(child), 60_000))
    yield* TestClock.adjust(100)
    expect(yield* Fiber.join(fiber)).toMatchObject({ kind: "Timeout" })
    expect(process.kill(descendant)).toBe(true)
  })

  onTestClock(
    "waiting for a slot comes before the deadline, and can be interrupted",
    function* () {
      const [root, other] = [project(), project()]
      const holder = yield* Effect.fork(judge(root, input, { executable: stub(stubborn) }))
      yield* pidIn(root)
      const givesUp = yield* Effect.fork(judge(other, input, { executable: stub("touch ran") }))
      const waits = yield* Effect.fork(judge(other, input, { executable: stub("exit 0"), timeout: 100 }))
      yield* TestClock.adjust("1 hour")
      expect(Exit.isInterrupted(yield* Fiber.interrupt(givesUp))).toBe(true)
      expect((yield* Fiber.poll(waits))._tag).toBe("None")
      yield* Fiber.interrupt(holder)
      expect(yield* Fiber.join(waits)).toMatchObject({ _tag: "Upheld" })
      expect(existsSync(join(other, "ran"))).toBe(false)
    },
    NodePdks.layerWith({ maxConcurrency: 1 })
  )

  onTestClock(
    "a bound of zero is refused instead of waited for",
    function* () {
      expect(yield* judge(".", input, { executable: stub("exit 0") })).toMatchObject({ kind: "InvalidInput" })
    },
    NodePdks.layerWith({ maxConcurrency: 0 })
  )

  it.each([
    ["finish", "cat >/dev/null", "Upheld"],
    ["interrupt", "exec sleep 600", "Failure"]
  ])("1,000 checks that %s under ulimit -n 256 leave no child, zombie or descriptor", async (mode, script, tag) => {
    const host = [process.execPath, "test/fixtures/hosts/burst.mjs", mode, stub(script)]
    const { stdout } = await execa("sh", ["-c", 'ulimit -n 256 && exec "$@"', "sh", ...host])
    expect(JSON.parse(stdout)).toEqual({ count: 1000, tags: [tag], leaked: 0, children: [] })
  })
})

describe("a spawner's only slot", () => {
  const request = (command: string) => ({ command, args: [], cwd: ".", stdin: new Uint8Array() })
  const withOneSlot = (name: string, body) =>
    it.scopedLive(name, () => {
      const spawn = boundedSpawn(1)
      const start = (command: string) => spawn(request(command))
      const status = (command: string) =>
        Effect.flatMap(start(command), ({ output }) => Effect.map(output, (o) => o.status))
      return Effect.gen(() => body({ start, status }))
    })

  withOneSlot("is free once its child has ended or failed to start, though the scope lives on", function* ({ status }) {
    expect(yield* status(stub("exit 1"))).toBe(1)
    expect(yield* Effect.flip(status(executableFile("")))).toMatchObject({ kind: "Spawn" })
    expect(yield* status(stub("exit 2"))).toBe(2)
  })

  withOneSlot("is freed once only", function* ({ start, status }) {
    yield* Effect.scoped(status(stub("exit 0")))
    yield* start(stub("exec sleep 600"))
    const second = yield* Effect.fork(start(stub("exit 0")))
    yield* Effect.repeatN(Effect.yieldNow(), 10)
    expect((yield* Fiber.poll(second))._tag).toBe("None")
  })

  withOneSlot("is not waited for in a scope that has closed", function* ({ start }) {
    yield* start(stub("exec sleep 600"))
    const scope = yield* Scope.make()
    const waiting = yield* Effect.fork(Scope.extend(start(stub("exit 0")), scope))
    yield* Effect.yieldNow()
    yield* Scope.close(scope, Exit.void)
    expect(Exit.isInterrupted(yield* Fiber.await(waiting))).toBe(true)
  })

  withOneSlot("is freed when closing the scope is itself interrupted", function* ({ start, status }) {
    const scope = yield* Scope.make()
    yield* Scope.extend(start(stub("exec sleep 600")), scope)
    const closing = yield* Effect.fork(Scope.close(scope, Exit.void))
    yield* Effect.yieldNow()
    expect(Exit.isInterrupted(yield* Fiber.interrupt(closing))).toBe(true)
    expect(yield* status(stub("exit 2"))).toBe(2)
  })
})

live("an interruption at any step of a check runs no action, and keeps no slot or span", function* () {
  const check = checkCovenant({ repoRoot: ".", input, executable: stub("exit 2"), timeout: "1 minute" })
  const interruptedAt = (step: number) =>
    Effect.withFiberRuntime((fiber) => {
      let steps = 0
      const scheduler = Scheduler.make(
        (...task) => Scheduler.defaultScheduler.scheduleTask(...task),
        (running) => (running === fiber && steps++ === step && fiber.unsafeInterruptAsFork(fiber.id()), false)
      )
      return Effect.withScheduler(guard(Effect.die("ran"), check), scheduler)
    })
  const oneSlot = Effect.gen(function* () {
    for (let step = 0; ; step++) {
      let spanAfter: string
      const noteSpan = Effect.map(Effect.orDie(Effect.currentSpan), ({ name }) => (spanAfter = name))
      const fiber = yield* Effect.fork(Effect.withSpan(Effect.ensuring(interruptedAt(step), noteSpan), "caller"))
      const exit = yield* Fiber.await(fiber)
      expect([spanAfter, Cause.isDie(exit.cause)]).toEqual(["caller", false])
      if (!Exit.isInterrupted(exit)) return { step, error: yield* Effect.flip(exit) }
    }
  })
  const { step, error } = yield* Effect.provide(oneSlot, NodePdks.layerWith({ maxConcurrency: 1 }))
  expect([step > 20, error._tag]).toEqual([true, "Blocked"])
})
