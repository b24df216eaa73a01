// A long-lived host must not grow.
import { readdirSync } from "node:fs"
import { checkCovenant } from "polydeukes-effect"
import * as Embedded from "polydeukes-effect/Embedded"
import * as NodePdks from "polydeukes-effect/NodePdks"
import { report } from "./measure.js"
import { compileSink, disciplines, edit, project, protectedPaths, runnerOn } from "./workloads.js"

const repoRoot = project({ protectedPaths, disciplines })

for (const [name, count, layer] of [
  ["embedded", 100_000, Embedded.layer],
  ["spawned", 5000, NodePdks.layerWith({ executable: compileSink() })]
] as const) {
  let calls = 0
  const check = (await runnerOn(layer))(() =>
    checkCovenant({ repoRoot, input: edit(200, {}, `src/m${calls++}.ts`), timeout: "1 minute" })
  )
  const after = async (more: number) => {
    for (let i = 0; i < more; i++) await check()
    globalThis.gc()
    return { heap: process.memoryUsage().heapUsed, descriptors: readdirSync("/dev/fd").length }
  }
  const start = await after(5000)
  const end = await after(count)
  const [grown, left] = [end.heap - start.heap, end.descriptors - start.descriptors]
  report(
    `${count.toLocaleString("en-US")} ${name} checks`,
    grown < 500_000 && left === 0,
    `the heap changed by ${Math.round(grown / 1000)} kB (under 500), ${left} descriptors left`
  )
}
