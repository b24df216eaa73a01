// What NodePdks adds to the floor.
import { existsSync } from "node:fs"
import { dirname } from "node:path"
import { checkCovenant } from "polydeukes-effect"
import * as NodePdks from "polydeukes-effect/NodePdks"
import { atMost, interleaved, ms, note } from "./measure.js"
import { oneCall, runnerOn } from "./workloads.js"

const { sink, repoRoot, input, floor } = oneCall()
// Last on a PATH of the usual length, which must hold no other pdks.
const others = process.env.PATH.split(":").filter((folder) => !existsSync(`${folder}/pdks`))
process.env.PATH = [...others, dirname(sink)].join(":")
const spawned = await runnerOn(NodePdks.layer)

const time = await interleaved(
  {
    floor,
    plain: spawned(() => checkCovenant({ repoRoot, input, executable: sink })),
    timed: spawned(() => checkCovenant({ repoRoot, input, executable: sink, timeout: "2 seconds" })),
    full: spawned(() => checkCovenant({ repoRoot, input, timeout: "2 seconds" }))
  },
  { rounds: 3000 }
)
atMost("NodePdks against the floor", 1.25, time.plain, time.floor)
note("With a deadline", `${(time.timed / time.floor).toFixed(2)} × (${ms(time.timed)})`)
note("With a PATH search and a deadline", `${(time.full / time.floor).toFixed(2)} × (${ms(time.full)})`)
