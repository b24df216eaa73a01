// Usage: npm run bench [-- PART...]. It needs a C compiler, and exits 1 if a figure misses its target.
import { spawnSync } from "node:child_process"
import { availableParallelism, cpus } from "node:os"

const chosen = process.argv.slice(2)
const parts = chosen.length > 0 ? chosen : ["calls", "scaling", "startup", "endurance", "hostMemory", "replayMemory"]

console.log(
  `Node ${process.version}, ${process.platform} ${process.arch}, ${availableParallelism()} × ${cpus()[0].model}`
)
// Each part has a process of its own, since what one leaves in memory would slow the spawns of the next.
for (const part of parts) {
  console.log(`\n${part}`)
  const { status } = spawnSync(process.execPath, ["--expose-gc", "--import", "tsx", `test/bench/${part}.ts`], {
    stdio: "inherit"
  })
  if (status !== 0) process.exitCode = 1
}
