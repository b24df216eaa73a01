// A spawn copies the host's page tables, so its cost grows with the host's memory.
import { checkCovenant } from "polydeukes-effect"
import * as Embedded from "polydeukes-effect/Embedded"
import * as NodePdks from "polydeukes-effect/NodePdks"
import { interleaved, ms, note } from "./measure.js"
import { compileSink, edit, project, protectedPaths, runnerOn } from "./workloads.js"

const options = { repoRoot: project({ protectedPaths }), input: edit(2048) }
const contenders = {
  spawned: (await runnerOn(NodePdks.layerWith({ executable: compileSink() })))(() => checkCovenant(options)),
  embedded: (await runnerOn(Embedded.layer))(() => checkCovenant(options))
}
await interleaved(contenders, { rounds: 20, calls: 100 })

const ballast: Array<Buffer> = []
for (const megabytes of [0, 300, 1000]) {
  while (ballast.length < megabytes) ballast.push(Buffer.alloc(1e6, 1))
  const { spawned, embedded } = await interleaved(contenders, { rounds: 5, calls: 50 })
  const resident = Math.round(process.memoryUsage().rss / 1e6)
  note(`${megabytes} MB of Buffers (${resident} MB resident)`, `NodePdks ${ms(spawned)}, Embedded ${ms(embedded)}`)
}
