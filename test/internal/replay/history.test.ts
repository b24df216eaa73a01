import { describe, expect, it } from "@effect/vitest"
import { Ajv } from "ajv"
import { Effect, Stream } from "effect"
import * as fs from "node:fs"
import { checkCovenant, Covenant, Upheld, verdict } from "../../../src/index.js"
import { makeCallHistory } from "../../../src/internal/core/callHistory.js"
import { makeChain } from "../../../src/internal/replay/chain.js"
import * as ReplayLog from "../../../src/ReplayLog.js"
import { create, inputOf, judge, modify } from "../../support/calls.js"
import { vaultProject, write } from "../../support/project.js"
import { hashOf, linesOf, newLog, readFirst, recording, rejudged, replaying, test } from "../../support/replay.js"

const textOf = (seed: string) => `${seed} `.padEnd(2048, "x")

/** The inputs of a conversation that writes a file on each turn. */
function* conversation(name: string, turns: number, kind: "history" | "array", message = name) {
  const [history, calls] = [makeCallHistory(), []]
  for (let turn = 0; turn < turns; turn++) {
    const [path, content] = [`${name}/${turn % 5}`, textOf(`${name} ${turn}`)]
    const call = turn < 5 ? create(path, content) : modify(path, textOf(`${name} ${turn - 5}`), content)
    const toolCalls = kind === "history" ? history.snapshot() : calls.slice()
    const session = { userMessages: [{ text: message, timestampMs: 1 }], toolCalls }
    yield { ...inputOf({ ...call, args: { path, content } }), session }
    const finished = { name: "write", args: { path, content }, succeeded: true }
    history.append(finished)
    calls.push(finished)
  }
}

const interleaved = (turns: number, kind) => {
  const all = ["a", "b", "c"].map((name) => [...conversation(name, turns, kind)])
  return all[0].flatMap((_, turn) => all.map((inputs) => inputs[turn]))
}

const judgeAll = (root: string, inputs) => Effect.forEach(inputs, (input) => judge(root, input))

/** The inputs that a rejudge shows the judge. */
const restored = (path: string, repoRoot: string) => {
  const seen = []
  const check = ({ input }) => Effect.sync(() => (seen.push(input), new Upheld({ advisories: "" })))
  return Stream.runDrain(ReplayLog.rejudge({ path, repoRoot })).pipe(
    Effect.provideService(Covenant.Covenant, { check }),
    Effect.as(seen)
  )
}

describe("a session", () => {
  for (const kind of ["history", "array"] as const) {
    test(`sent as a growing ${kind} stores each text once, and comes back whole`, function* () {
      const [root, path, inputs] = [vaultProject(), newLog(), interleaved(30, kind)]
      const live = yield* recording(path)(judgeAll(root, inputs))
      // An array is stored whole until it passes 32 KiB.
      const from = kind === "history" ? 0 : 3 * 21
      const lines = linesOf(path).slice(1 + from)
      expect(lines.join("").length / lines.length).toBeLessThan(3300)
      expect(JSON.stringify(yield* restored(path, root))).toBe(JSON.stringify(inputs))
      expect(yield* replaying(path)(judgeAll(root, interleaved(30, "array")))).toEqual(live)
    })
  }

  test("has one hash however often the log is opened", function* () {
    const [root, once, often] = [vaultProject(), newLog(), newLog()]
    yield* recording(once)(judgeAll(root, conversation("a", 12, "history")))
    for (const input of conversation("a", 12, "history")) yield* recording(often)(judge(vaultProject(), input))
    expect(yield* hashOf(often)).toBe(yield* hashOf(once))
    expect(fs.statSync(often).size).toBeLessThan(12 * 3500)
  })

  test("that is built by hand, and of ordinary size, is stored and hashed as version 1 did", function* () {
    const [root, path, inputs] = [vaultProject(), newLog(), [...conversation("a", 14, "array", textOf("a"))]]
    yield* recording(path)(judgeAll(root, inputs))
    expect(JSON.parse(linesOf(path).at(-1)).request.input).toEqual(inputs.at(-1))
    // Taken from the last release that wrote version 1.
    expect(yield* hashOf(path)).toBe("f0b37c6122c05271984351df0aa0e4ef04127273f1b4e54fe4a486cca6eac198")
  })

  test("with long user messages stores them once", function* () {
    const [root, path, inputs] = [vaultProject(), newLog(), [...conversation("a", 4, "history", "m".repeat(40_000))]]
    yield* recording(path)(judgeAll(root, inputs))
    expect(fs.statSync(path).size).toBeLessThan(60_000)
    expect(JSON.stringify(yield* restored(path, root))).toBe(JSON.stringify(inputs))
  })

  test("comes back whole when it forks, shrinks, slides or changes its last call", function* () {
    let seed = 7
    const below = (limit: number) => (seed = (seed * 48_271) % 2_147_483_647) % limit
    const item = () => ({ name: "t", args: { text: `${below(9)}`.repeat(below(9000)), n: below(3) } })
    const lists = [[]]
    for (let i = 0; i < 120; i++) {
      const from = lists[Math.max(lists.length - 1 - below(4), 0)]
      const kept = [from, from, from, from.slice(0, -1), from.slice(1), from.slice(0, below(30))][below(6)]
      lists.push([...kept, ...Array.from({ length: below(4) }, item)])
    }
    const inputs = lists.map((toolCalls) => ({ ...inputOf(item()), session: { userMessages: [], toolCalls } }))
    const [root, path] = [vaultProject(), newLog()]
    yield* recording(path)(judgeAll(root, inputs))
    expect(JSON.stringify(yield* restored(path, root))).toBe(JSON.stringify(inputs))
  })

  test("is read by a rule that is added later", function* () {
    const [root, path, history] = [vaultProject(), newLog(), makeCallHistory()]
    const ask = () =>
      judge(root, { ...inputOf(create("a")), session: { userMessages: [], toolCalls: history.snapshot() } })
    yield* Effect.gen(function* () {
      for (const name of ["write", "write", "read", "write"]) {
        history.append({ name, args: { path: "guide.md", content: textOf(name) } })
        yield* ask()
      }
    }).pipe(recording(path))
    write(root, { "layer.json": { sessionDisciplines: [readFirst] } })
    expect(yield* rejudged(path, root, "layer.json")).toEqual(["Blocked", "Blocked", "Upheld", "Upheld"])
  })

  test("past 64 MiB is logged and rejudged", function* () {
    const [root, path, history] = [vaultProject(), newLog(), makeCallHistory()]
    const content = "x".repeat(8 * 1024 * 1024)
    const call = { name: "note", args: { content } }
    yield* Effect.gen(function* () {
      for (const added of [1, 8]) {
        for (let i = 0; i < added; i++) history.append(call)
        const session = { userMessages: [], toolCalls: history.snapshot() }
        expect((yield* judge(root, { ...inputOf(added === 1 ? call : create("a")), session }))._tag).toBe("Upheld")
      }
    }).pipe(recording(path))
    expect(yield* rejudged(path, root)).toEqual(["Upheld", "Upheld"])
  })

  test("cannot be changed, dropped or pointed at another text unnoticed", function* () {
    const [root, path] = [vaultProject(), newLog()]
    yield* recording(path)(judgeAll(root, conversation("a", 4, "history")))
    const lines = linesOf(path)
    for (const change of [
      (input) => (input.session.toolCalls.add[0].succeeded = false),
      (input) => (input.session.toolCalls.add = []),
      (input) => delete input.session.toolCalls.after,
      (input) => input.session.toolCalls.add[0].args.content++,
      (input) => (input.toolCalls[0].fileChange.post = 99)
    ]) {
      const last = JSON.parse(lines[4])
      change(last.request.input)
      fs.writeFileSync(path, `${[...lines.slice(0, 4), JSON.stringify(last)].join("\n")}\n`)
      expect(yield* Effect.flip(ReplayLog.verify({ path }))).toMatchObject({ kind: "Broken", entry: 4 })
    }
  })

  it("is not continued from a line that could not be stored", () => {
    const [writer, reader] = [makeChain(), makeChain()]
    const context = { time: "", roots: ["/p"] } as const
    ;[...conversation("a", 9, "history")].forEach((input, turn) => {
      const outcome = { _tag: "Upheld", advisories: "" } as const
      const line = writer.link({ type: "check", request: { enforce: "block", input }, outcome }, context)
      if (turn % 3 === 1) return
      line.commit()
      reader.follow(JSON.parse(line.text))
    })
    expect([reader.entries(), reader.hash()]).toEqual([6, writer.hash()])
  })
})

describe("saved logs", () => {
  test("one of version 1 keeps its bytes, and stays linear as it grows", function* () {
    const [root, path, old] = [vaultProject(), newLog(), fs.readFileSync("test/fixtures/replay/v1.jsonl", "utf8")]
    fs.writeFileSync(path, old)
    yield* recording(path)(judgeAll(root, [inputOf(create("a")), ...conversation("a", 20, "history")]))
    const text = fs.readFileSync(path, "utf8")
    expect([text.startsWith(old), text.length - old.length < 20 * 3500]).toEqual([true, true])
    expect((yield* rejudged(path, root)).length).toBe(26)
  })

  // Never write this fixture again: it stands for the logs that users keep.
  test("one of version 2 opens, replays and rejudges", function* () {
    const path = "test/fixtures/replay/v2.jsonl"
    expect(yield* hashOf(path)).toBe("966675501c054a6ccb155d3933ab52117ba1a48e02b0df55393984ef710c6caf")
    expect(yield* rejudged(path, vaultProject())).toEqual([...Array(7).fill("Upheld"), "Blocked", "Upheld", "Upheld"])
    const input = [...conversation("a", 7, "array", textOf("a"))][6]
    expect((yield* replaying(path)(judge("/elsewhere", input)))._tag).toBe("Upheld")
    const blocked = yield* replaying(path)(
      verdict(checkCovenant({ repoRoot: "/x", input: inputOf(create("vault/a")) }))
    )
    expect(blocked.findings).toMatchObject([{ rule: "self-mod", path: "vault/a" }])
  })

  test("one of version 3 opens and rejudges, and has each command's last verdict beside its text", function* () {
    const path = "test/fixtures/replay/v3.jsonl"
    expect(yield* hashOf(path)).toBe("bdc73a2825a8668777325899b6d90c5bbd402f1970725f6842ca6b212a1486ab")
    expect(yield* rejudged(path, vaultProject())).toEqual(["Upheld", "Upheld", "Upheld", "Blocked"])
  })

  it("fit the published schema", () => {
    const fits = new Ajv({ strict: false }).compile(JSON.parse(fs.readFileSync("schema/replay-log.json", "utf8")))
    const lines = ["v1", "v2", "v3"].flatMap((name) => linesOf(`test/fixtures/replay/${name}.jsonl`))
    expect(lines.filter((line) => !fits(JSON.parse(line)))).toEqual([])
  })
})
