// Usage: npm run bench [-- PART...]. It needs a C compiler, and exits 1 if a figure misses its target.
import { buildSync } from "esbuild"
import { spawnSync } from "node:child_process"
import { rmSync } from "node:fs"
import { availableParallelism, cpus } from "node:os"

const chosen = process.argv.slice(2)
const all = [
  "delay",
  "transaction",
  "longHistory",
  "largeTree",
  "agent",
  "gitDiff",
  "spawned",
  "peers",
  "embedded",
  "scaling",
  "secrets",
  "startup",
  "endurance",
  "hostMemory",
  "replayMemory"
]

// Node 20 can crash when it deoptimises an inlined call into Cedar's WebAssembly.
const flags = ["--expose-gc", "--no-turbo-inline-js-wasm-calls"]

console.log(
  `Node ${process.version}, ${process.platform} ${process.arch}, ${availableParallelism()} × ${cpus()[0].model}`
)
// Whatever a process holds slows its spawns and so flatters the ratios: each part runs alone, with no loader.
for (const part of chosen.length > 0 ? chosen : all) {
  console.log(`\n${part}`)
  const outfile = `test/bench/${part}.built.mjs`
  buildSync({
    entryPoints: [`test/bench/${part}.ts`],
    outfile,
    bundle: true,
    packages: "external",
    platform: "node",
    format: "esm"
  })
  if (spawnSync(process.execPath, [...flags, outfile], { stdio: "inherit" }).status !== 0) process.exitCode = 1
  rmSync(outfile)
}
