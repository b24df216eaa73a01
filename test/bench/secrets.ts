import * as Effect from "effect/Effect"
// What masking costs: on a long output, on a logged write, and for a host in a large tree.
import { secretsOf } from "../../src/internal/workspace/steps/secrets.js"
import { elapsed, interleaved, ms, note, report } from "./measure.js"
import { code, project, times } from "./workloads.js"

const values = times(30, (i) => `made-up-${(i * 7919 + 104729).toString(36)}Qx2Lm9Rv4`)
const files = Object.fromEntries(times(30_000, (i) => [`src/${i % 30}/${i % 1000}/m${i}.ts`, ""]))
const root = project(
  { adapters: { effect: { rules: [{ id: "secret", secret: { files: ["**/.env"] } }] } } },
  { ...files, "apps/web/.env": values.map((value, i) => `KEY_${i}=${value}\n`).join("") }
)
// A file that has just changed is read on every call.
await new Promise((resolve) => setTimeout(resolve, 2100))

const secrets = Effect.runSync(secretsOf(root))
note("The first search among 30,000 files in 3,000 folders", ms(await elapsed(() => secrets.forModel())))
const { search } = await interleaved({ search: () => (secrets.refresh(), secrets.forModel()) }, { rounds: 21 })
note("A search after a command", ms(search))

const text = code(2048)
const asking = await elapsed(() =>
  times(1000, (i) => secrets.forRecords().maskJson({ content: text + i, post: text + i }))
)
report("Masking a 2 KB write there", asking / 1000 <= 0.2, `${ms(asking / 1000)} (at most 0.2 ms)`)

const chunk = Buffer.from(values.map((value) => `${code(2100)}${value}\n`).join(""))
const used = () => (globalThis.gc(), globalThis.gc(), process.memoryUsage().heapUsed + process.memoryUsage().external)

for (const kind of ["forModel", "forRecords"] as const) {
  /** Gives the stream unended, so that what it holds can be measured. */
  const masking = (megabytes: number) => () => {
    const stream = secrets[kind]().byteStream()
    for (let size = 0; size < megabytes * 1e6; size += chunk.length) stream.push(chunk)
    return stream
  }
  // One megabyte is often done before the first garbage collection, so it is no fair measure for ten.
  const time = await interleaved({ small: masking(10), large: masking(100) }, { rounds: 11 })
  const before = used()
  const stream = masking(100)()
  const held = Math.max(0, used() - before)
  stream.end()
  report(
    `Masking 10 to 100 MB, ${kind}`,
    time.large / time.small <= 12 && held <= 500_000,
    `${(time.large / time.small).toFixed(1)} × the time (at most 12; ${ms(time.small)} for 10 MB), ${Math.round(held / 1000)} KB held (at most 500)`
  )
}
