import { expect, it } from "@effect/vitest"
import { Effect, Fiber } from "effect"
import { spawnSync } from "node:child_process"
import { existsSync, readFileSync } from "node:fs"
import { vi } from "vitest"
import { boundedSpawn } from "../../../src/internal/verbs/child.js"
import { project } from "../../support/project.js"

const isRunning = (pid: string) => /^[^Z]/.test(spawnSync("ps", ["-o", "state=", "-p", pid]).stdout.toString().trim())

const run = (cwd: string, script: string, endDescendants) =>
  boundedSpawn(1)({ command: "/bin/sh", args: ["-c", script], cwd, stdin: new Uint8Array(), endDescendants }).pipe(
    Effect.flatMap(({ output }) => output),
    Effect.scoped
  )

const pidsIn = (cwd: string) => readFileSync(`${cwd}/pids`, "utf8").trim().split("\n")

it.live("onExit ends what a finished command left, in another session or holding its pipes", () =>
  Effect.gen(function* () {
    const cwd = project()
    const script = "setsid sleep 600 >/dev/null 2>&1 & echo $! >pids; sleep 600 & echo $! >>pids; echo done"
    expect(yield* run(cwd, script, "onExit")).toMatchObject({ status: 0, stdout: Buffer.from("done\n") })
    expect(pidsIn(cwd).map(isRunning)).toEqual([false, false])
  })
)

it.live("onKill ends an interrupted command's descendants, even one with an empty environment", () =>
  Effect.gen(function* () {
    const cwd = project()
    const fiber = yield* Effect.fork(run(cwd, "env -i sleep 600 & echo $! >draft; mv draft pids; wait", "onKill"))
    yield* Effect.promise(() => vi.waitUntil(() => existsSync(`${cwd}/pids`), 60_000))
    yield* Fiber.interrupt(fiber)
    expect(pidsIn(cwd).map(isRunning)).toEqual([false])
  })
)

it.live("onKill spares a server that a finished command started", () =>
  Effect.gen(function* () {
    const cwd = project()
    yield* run(cwd, "sleep 600 >/dev/null 2>&1 & echo $! >pids", "onKill")
    const [pid] = pidsIn(cwd)
    expect(isRunning(pid)).toBe(true)
    process.kill(Number(pid))
  })
)
