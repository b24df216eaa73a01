// A small edit in a running host, with a warm store, beside one `git status` of the same tree.
import { monitorEventLoopDelay } from "node:perf_hooks"
import { guardedShell } from "./guardedShell.js"
import { atMost, elapsed, interleaved, ms, note, report } from "./measure.js"
import { git, makeTree } from "./trees.js"

const longestStall = async (work: () => Promise<void>) => {
  const delays = monitorEventLoopDelay({ resolution: 1 })
  delays.enable()
  await work()
  delays.disable()
  return delays.max / 1e6
}

const root = await makeTree(30_000)
const [small, large] = [await guardedShell(await makeTree(3000)), await guardedShell(root)]

const coldStall = await longestStall(async () =>
  note("the first step among 30,000 files", ms(await elapsed(large.edit)))
)
note("its longest stall", ms(coldStall))

const times = await interleaved(
  { status: () => git(root, "status"), large: large.edit, small: small.edit, reading: large.read },
  { rounds: 15 }
)
atMost("a small edit among 30,000 files, against git status", 3, times.large, times.status)
atMost("30,000 files, against 3,000", 12, times.large, times.small)
note("a command that only reads", ms(times.reading))

const stall = await longestStall(async () => {
  for (let round = 0; round < 5; round++) await large.edit()
})
report("the longest stall of the event loop", stall <= 50, `${ms(stall)} (at most 50 ms)`)
await Promise.all([small.close(), large.close()])
