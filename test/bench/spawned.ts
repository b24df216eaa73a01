// What NodePdks adds to the floor.
import { dirname } from "node:path"
import { checkCovenant } from "polydeukes-effect"
import * as NodePdks from "polydeukes-effect/NodePdks"
import { atMost, interleaved, ms, note } from "./measure.js"
import { oneCall, runnerOn } from "./workloads.js"

const { sink, repoRoot, input, floor } = oneCall()
process.env.PATH += `:${dirname(sink)}`
const spawned = await runnerOn(NodePdks.layer)

const time = await interleaved(
  {
    floor,
    plain: spawned(() => checkCovenant({ repoRoot, input, executable: sink })),
    full: spawned(() => checkCovenant({ repoRoot, input, timeout: "2 seconds" }))
  },
  { rounds: 3000 }
)
atMost("NodePdks against the floor", 1.25, time.plain, time.floor)
note("With a PATH search and a deadline", `${(time.full / time.floor).toFixed(2)} × (${ms(time.full)})`)
