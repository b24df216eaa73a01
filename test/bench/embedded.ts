// What Embedded saves on the floor.
import { checkCovenant } from "polydeukes-effect"
import * as Embedded from "polydeukes-effect/Embedded"
import { fasterBy, interleaved, ms, note } from "./measure.js"
import { code, disciplines, edit, oneCall, project, protectedPaths, runnerOn, times } from "./workloads.js"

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

// An agent host sends a session, which has the judge compare the protected files with its baseline.
const inSession = edit(2048, { session: { userMessages: [], toolCalls: [] } })
for (const count of [10, 100]) {
  const files = Object.fromEntries(times(count, (i) => [`migrations/${i}.sql`, code(2048)]))
  const options = { repoRoot: project({ protectedPaths }, files), input: inSession, timeout: "2 seconds" } as const
  const time = await interleaved({ floor, ours: embedded(() => checkCovenant(options)) }, { rounds: 10, calls: 100 })
  note(`A session, ${count} protected files`, `${(time.floor / time.ours).toFixed(1)} × faster (${ms(time.ours)})`)
}
