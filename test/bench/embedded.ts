// What Embedded saves on the floor.
import { checkCovenant } from "polydeukes-effect"
import * as Embedded from "polydeukes-effect/Embedded"
import { fasterBy, interleaved, ms, note } from "./measure.js"
import { disciplines, oneCall, project, protectedPaths, runnerOn } from "./workloads.js"

const { repoRoot, input, floor } = oneCall()
const ruled = project({ protectedPaths, disciplines })
const embedded = await runnerOn(Embedded.layer)
const contenders = {
  floor,
  paths: embedded(() => checkCovenant({ repoRoot, input })),
  rules: embedded(() => checkCovenant({ repoRoot: ruled, input, timeout: "2 seconds" }))
}

const warm = await interleaved(contenders, { rounds: 60, calls: 100 })
fasterBy("Protected paths", 15, warm.paths, warm.floor)
fasterBy("20 disciplines and a deadline", 5, warm.rules, warm.floor)

// A spawn leaves the host's pages write-protected and its caches cold, and the next call pays for that.
const cold = await interleaved(contenders, { rounds: 1000 })
for (const name of ["paths", "rules"] as const) {
  note(`One call between spawns, ${name}`, `${(cold.floor / cold[name]).toFixed(1)} × faster (${ms(cold[name])})`)
}
