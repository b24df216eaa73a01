// Memory of verify and rejudge at 10,000 and 100,000 entries, each in a process of its own.
// It fails if what is retained grows with the log.
import * as NodeContext from "@effect/platform-node/NodeContext"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Stream from "effect/Stream"
import { execFileSync } from "node:child_process"
import { mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { checkCovenant, verdict } from "polydeukes-effect"
import * as Embedded from "polydeukes-effect/Embedded"
import * as ReplayLog from "polydeukes-effect/ReplayLog"

const mebibytes = (bytes: number) => Math.round((bytes / 2 ** 20) * 10) / 10
const services = Layer.merge(Embedded.layerWith({ dryRun: true }), NodeContext.layer)

const grow = (repoRoot: string, path: string, from: number, to: number) =>
  Effect.gen(function* () {
    for (let i = from; i < to; i++) {
      const fileChange = {
        kind: "create",
        path: `${i % 10 ? "src" : "vault"}/${i}.ts`,
        post: `${i}\n`.repeat(80)
      } as const
      const tools = { mutating: ["write"], shell: [], commandArgs: [] }
      const input = { toolCalls: [{ name: "write", fileChange }], subagentSpawns: [], userMessages: [], tools }
      yield* verdict(checkCovenant({ repoRoot, input }))
    }
  }).pipe(Effect.provide(Layer.provide(ReplayLog.layer({ path }), services)), Effect.runPromise)

/** Samples what survives a full collection while the work is under way. */
const measure = async (task: string, repoRoot: string, path: string) => {
  let retained = 0
  const sampler = setInterval(() => {
    gc()
    const { heapUsed, arrayBuffers } = process.memoryUsage()
    retained = Math.max(retained, heapUsed + arrayBuffers)
  }, 250)
  const started = performance.now()
  const work =
    task === "verify"
      ? Effect.map(ReplayLog.verify({ path }), ({ entries }) => entries)
      : Stream.runCount(ReplayLog.rejudge({ path, repoRoot }))
  const entries = await Effect.runPromise(Effect.provide(work, services))
  clearInterval(sampler)
  const seconds = Math.round((performance.now() - started) / 100) / 10
  const peakRssMiB = mebibytes(process.resourceUsage().maxRSS * 1024)
  return {
    task,
    entries,
    logMiB: mebibytes(statSync(path).size),
    retainedMiB: mebibytes(retained),
    peakRssMiB,
    seconds
  }
}

const compare = async (root: string) => {
  const path = join(root, "run.jsonl")
  writeFileSync(join(root, "polydeukes.config.yaml"), "protectedPaths: [vault]\n")
  const inChild = (task: string) => {
    const args = [...process.execArgv, "--expose-gc", process.argv[1], task, root, path]
    return JSON.parse(execFileSync(process.execPath, args, { encoding: "utf8" }))
  }
  await grow(root, path, 0, 10_000)
  const small = ["verify", "rejudge"].map(inChild)
  await grow(root, path, 10_000, 100_000)
  const large = ["verify", "rejudge"].map(inChild)
  console.table([...small, ...large])
  if (large.some(({ retainedMiB }, i) => retainedMiB > small[i].retainedMiB * 1.25)) process.exitCode = 1
}

const [task, repoRoot, path] = process.argv.slice(2)
if (task === undefined) {
  const root = mkdtempSync(join(tmpdir(), "replay-memory-"))
  await compare(root).finally(() => rmSync(root, { recursive: true }))
} else console.log(JSON.stringify(await measure(task, repoRoot, path)))
