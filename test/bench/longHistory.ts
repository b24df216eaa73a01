// Step 5,000 of a history beside step 10 of another. They take turns, so that both meet the same compiler and machine.
import { guardedShell } from "./guardedShell.js"
import { atMost, elapsed, median } from "./measure.js"
import { makeTree } from "./trees.js"

const after = async (steps: number) => {
  const shell = await guardedShell(await makeTree(100))
  for (let step = 0; step < steps; step++) await shell.edit()
  return shell
}

const long = await after(4950)
const [early, late] = [[], []]
// One step is too short to time, so each of ten short histories gives its steps 5 to 14.
for (let round = 0; round < 10; round++) {
  const short = await after(4)
  for (let step = 0; step < 10; step++) {
    early.push(await elapsed(short.edit))
    late.push(await elapsed(long.edit))
  }
  await short.close()
}
atMost("step 5,000 of a history, against step 10", 1.2, median(late), median(early))
await long.close()
