// Ten times the work should cost about ten times as much.
import * as Effect from "effect/Effect"
import assert from "node:assert/strict"
import { checkChangeSet, checkCovenant, memorySearch } from "polydeukes-effect"
import * as Embedded from "polydeukes-effect/Embedded"
import { allocated, interleaved, ms, report } from "./measure.js"
import {
  code,
  companion,
  disciplines,
  edit,
  inputOf,
  project,
  protectedPaths,
  readFirst,
  runnerOn,
  times
} from "./workloads.js"

const embedded = await runnerOn(Embedded.layer)
const repoRoot = project({ protectedPaths, disciplines })
const checking = (input: object, root = repoRoot) => embedded(() => checkCovenant({ repoRoot: root, input }))

const memoryOf = (documents: number) => {
  const note = (i: number) => [
    `docs/${i % 20}/note-${i}.md`,
    `# Note ${i}\n\n## Code\n\n${code(1000)}\n## Release ${i % 7}\n\n${code(1000)}`
  ]
  const root = project({ memory: { include: ["docs/**/*.md"] } }, Object.fromEntries(times(documents, note)))
  return memorySearch({ root, query: "release options" })
}

const workloads = {
  "diff, 1,000 to 10,000 files": (scale: number) => {
    const root = project({ protectedPaths, disciplines: [...disciplines, companion] })
    const diff = times(
      1000 * scale,
      (i) => `--- a/src/m${i}.ts\n+++ b/src/m${i}.ts\n@@ -1,2 +1,2 @@\n context\n-old ${i}\n+new ${i}\n`
    ).join("")
    return embedded(() => checkChangeSet({ repoRoot: root, diff }))
  },
  "file, 1 to 10 MB": (scale: number) => checking(edit(1e6 * scale)),
  "command line, 1,000 to 10,000 commands": (scale: number) =>
    checking(
      inputOf({
        name: "bash",
        args: { command: times(1000 * scale, (i) => `grep -n "a b" $(ls lib/${i}) > out/${i}`).join(" && ") }
      })
    ),
  "session, 1,000 to 10,000 calls": (scale: number) => {
    const toolCalls = times(1000 * scale, (i) => ({ name: "read", args: { path: `src/m${i}.ts` }, succeeded: true }))
    return checking(
      edit(2048, { session: { userMessages: [], toolCalls } }),
      project({ sessionDisciplines: [readFirst] })
    )
  },
  "memory, 200 to 2,000 documents, first search": (scale: number) => {
    const search = memoryOf(200 * scale)
    return () => Effect.runPromise(Effect.provide(search, Embedded.layer))
  },
  "memory, 200 to 2,000 documents, later searches": (scale: number) => {
    const search = memoryOf(200 * scale)
    return embedded(() => search)
  }
}

const megabytes = (bytes: number) => `${(bytes / 1e6).toFixed(1)} MB`

for (const [name, make] of Object.entries(workloads)) {
  const sizes = { small: make(1), large: make(10) }
  const time = await interleaved(sizes, { rounds: 21 })
  const memory = await interleaved(sizes, { rounds: 3, meter: allocated })
  assert.ok(0 < memory.small && memory.small < memory.large, `the memory meter failed on ${name}`)
  const [slower, larger] = [time.large / time.small, memory.large / memory.small]
  report(
    name,
    slower <= 12 && larger <= 12,
    `${slower.toFixed(1)} × the time, ${larger.toFixed(1)} × the memory (at most 12; ${ms(time.large)}, ${megabytes(memory.large)} allocated)`
  )
}
