// A small edit through `exec` among 300,000 files, beside the same among 30,000.
import { spawnSync } from "node:child_process"
import { writeFileSync } from "node:fs"
import { atMost, elapsed, interleaved, ms, note, report } from "./measure.js"
import { cli, editedFile, makeTree } from "./trees.js"
import { emptyFolder } from "./workloads.js"

const reportPeak = `${emptyFolder()}/peak.cjs`
writeFileSync(
  reportPeak,
  `process.on("exit", () => fs.writeSync(3, String(process.resourceUsage().maxRSS)))\nconst fs = require("fs")`
)

/** Gives the process's peak memory in MiB. */
const node = (cwd: string, args: Array<string>) => {
  const { output, status } = spawnSync(process.execPath, ["--require", reportPeak, ...args], {
    cwd,
    stdio: ["ignore", "inherit", "inherit", "pipe"]
  })
  if (status !== 0) throw new Error(`the edit ended with status ${status}`)
  return Number(output[3]) / 1024
}

const [small, large] = [await makeTree(30_000), await makeTree(300_000)]
const contenders = {
  start: () => node(small, ["--eval", ""]),
  small: () => node(small, [cli, "exec", `echo '// more' >> ${editedFile}`]),
  large: () => node(large, [cli, "exec", `echo '// more' >> ${editedFile}`])
}
note("the first step among 300,000 files", ms(await elapsed(contenders.large)))

const times = await interleaved(contenders, { rounds: 5 })
atMost(
  "300,000 files against 30,000, in time less Node's start",
  12,
  times.large - times.start,
  times.small - times.start
)

const peaks = await interleaved(contenders, { rounds: 3, meter: async (work) => work() as number })
const growth = (peaks.large - peaks.start) / (peaks.small - peaks.start)
report(
  "the same in peak memory, less an empty Node's",
  growth <= 12,
  `${growth.toFixed(2)} × (at most 12; ${peaks.large.toFixed(0)} MiB against ${peaks.small.toFixed(0)} MiB in all)`
)
