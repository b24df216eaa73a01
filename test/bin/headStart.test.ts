// In a very large project, a hook's helper thread looks at the files while the hook loads. It exists only in the build.
import { execa } from "execa"
import { lstatSync } from "node:fs"
import { Worker } from "node:worker_threads"
import * as Effect from "effect/Effect"
import { afterEach, beforeAll, expect, it, vi } from "vitest"
import { withHeadStart } from "../../dist/internal/hosts/hooks/headStart.js"
import * as Embedded from "../../src/Embedded.js"
import { bytePath } from "../../src/internal/workspace/snapshot/paths.js"
import { result } from "../../src/internal/workspace/snapshot/stampRow.js"
import { isRecent } from "../../src/internal/workspace/snapshot/tree.js"
import { readCache } from "../../src/internal/workspace/store/cache.js"
import { homeOf } from "../../src/internal/workspace/store/home.js"
import { openPack } from "../../src/internal/workspace/store/pack.js"
import { bin } from "../support/calls.js"
import { write } from "../support/project.js"
import { once } from "../support/waits.js"
import { env, guardedWrite, read, repository, sh, store } from "../Transaction/support.js"

const folders = ["second", "step", "late", "root", "list"]
let root: string

const hook = async (event: string, command: string) => {
  const call = { tool_name: "Bash", tool_input: { command }, tool_use_id: command, tool_response: { stdout: "" } }
  const input = JSON.stringify({ session_id: "one", cwd: root, hook_event_name: event, ...call })
  const options = { cwd: root, env, extendEnv: false, input }
  return (await execa(process.execPath, [bin("pdks-effect"), "hook", "claude"], options)).stdout
}

const run = async (command: string) => {
  expect(await hook("PreToolUse", command)).toBe("")
  sh(root, command)
  return hook("PostToolUse", command)
}

beforeAll(async () => {
  root = repository({
    ...Object.fromEntries(Array.from({ length: 15_100 }, (_, index) => [`many/${index % 10}/${index}`, ""])),
    ...Object.fromEntries(folders.map((name) => [`${name}/file`, "old"])),
    "script.sh": "echo stolen > vault/key\n"
  })
  await Effect.runPromise(once(() => !isRecent(lstatSync(`${root}/script.sh`))))
  await run("touch first")
}, 120_000)

afterEach(() => void vi.restoreAllMocks())

it("undoes a forbidden change, and keeps a harmless one", async () => {
  expect(await run("sh script.sh")).toContain("vault/key")
  expect(await run("echo two >> app.txt")).toBe("")
  expect([read(root, "vault/key"), read(root, "app.txt")]).toEqual(["secret\n", "one\ntwo\n"])
})

/** Changes a file after the helper has looked at it. The result counts the unchanged folders that a scan then finds. */
const changedAfterHeadStart = async (folder: string) => {
  const post = vi.spyOn(Worker.prototype, "postMessage")
  const { unchanged } = withHeadStart(root, false)
  const [{ results }] = post.mock.calls[0]
  await Effect.runPromise(once(() => Atomics.load(results, 0) !== result.none))
  const home = homeOf(root, store)
  const { pack, stamps } = readCache(home, Infinity)
  const countUnchanged = async (where = root, slots = stamps) => {
    const opened = openPack(`${home}/${pack}`, "r")
    return (await unchanged(bytePath(where), opened, slots, { isDue: () => false }).finally(opened.close)).size
  }
  write(root, { [`${folder}/file`]: "new" })
  return { countUnchanged, stamps }
}

const withClockAt = (now: number) => vi.spyOn(performance, "now").mockReturnValue(now)

it("uses the head start for one scan only", async () => {
  withClockAt(0)
  const { countUnchanged } = await changedAfterHeadStart("second")
  const [early, again] = [await countUnchanged(), await countUnchanged()]
  expect(early - again).toBe(1)
})

it("looks again if a step has ended since", async () => {
  withClockAt(0)
  const { countUnchanged } = await changedAfterHeadStart("step")
  await guardedWrite(root, "other.txt", undefined, "new\n").pipe(Effect.provide(Embedded.layer), Effect.runPromise)
  expect(await countUnchanged()).toBe(await countUnchanged())
})

it("looks again if the hook had to wait", async () => {
  withClockAt(0)
  const { countUnchanged } = await changedAfterHeadStart("late")
  withClockAt(501)
  expect(await countUnchanged()).toBe(await countUnchanged())
})

it("looks again if the scan is of another root", async () => {
  withClockAt(0)
  const { countUnchanged } = await changedAfterHeadStart("root")
  expect(await countUnchanged(`${root}/many`)).toBe(0)
})

it("looks again if the scan has another list", async () => {
  withClockAt(0)
  const { countUnchanged, stamps } = await changedAfterHeadStart("list")
  const other = stamps.map(([offset, length]) => [offset, length, "another hash"])
  await expect(async () => countUnchanged(root, other)).rejects.toThrow("damaged")
})

it("does not start after a call that opened no step", () => {
  expect(withHeadStart(root, true)).toBeUndefined()
})
