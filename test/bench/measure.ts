import { GCProfiler, getHeapStatistics } from "node:v8"

export type Work = () => unknown

export const median = (values: Array<number>) => values.toSorted((a, b) => a - b)[values.length >> 1]

export const elapsed = async (work: Work) => {
  const start = performance.now()
  await work()
  return performance.now() - start
}

/** Every byte that `work` allocates, kept or not: a bound on its peak that does not depend on when the collector runs. */
export const allocated = async (work: Work) => {
  const used = () => getHeapStatistics().used_heap_size + getHeapStatistics().external_memory
  // Buffers are freed in the background, and only the next collection waits for that.
  globalThis.gc()
  globalThis.gc()
  const profiler = new GCProfiler()
  profiler.start()
  const before = used()
  await work()
  const after = used()
  const size = ({ heapStatistics }) => heapStatistics.usedHeapSize + heapStatistics.externalMemory
  return profiler
    .stop()
    .statistics.reduce((sum, { beforeGC, afterGC }) => sum + size(beforeGC) - size(afterGC), after - before)
}

/**
 * The median of single calls for each contender. In each round every contender takes a turn of `calls` calls, and
 * the order changes from round to round. A further fifth of the rounds, at the start, only warms up.
 */
export const interleaved = async <Name extends string>(
  contenders: Record<Name, Work>,
  { rounds, calls = 1, meter = elapsed }: { rounds: number; calls?: number; meter?: typeof elapsed }
) => {
  const entries = Object.entries<Work>(contenders).map(([name, work]) => ({ name, work, samples: [] as Array<number> }))
  const order = [...entries]
  let seed = 1
  for (let round = -Math.ceil(rounds / 5); round < rounds; round++) {
    for (let i = order.length - 1; i > 0; i--) {
      const j = (seed = (seed * 48271) % 2147483647) % (i + 1)
      ;[order[i], order[j]] = [order[j], order[i]]
    }
    for (const { work, samples } of order) {
      for (let call = 0; call < calls; call++) {
        const sample = await meter(work)
        if (round >= 0) samples.push(sample)
      }
    }
  }
  return Object.fromEntries(entries.map(({ name, samples }) => [name, median(samples)])) as Record<Name, number>
}

export const ms = (value: number) => `${Number(value.toPrecision(3))} ms`

export const note = (what: string, detail: string) => console.log(`${"".padEnd(7)}${what}: ${detail}`)

/** Prints a figure beside its target. A miss makes the run exit 1. */
export const report = (what: string, holds: boolean, detail: string) => {
  console.log(`${(holds ? "ok" : "MISSED").padEnd(7)}${what}: ${detail}`)
  if (!holds) process.exitCode = 1
}

export const atMost = (what: string, limit: number, value: number, base: number) =>
  report(
    what,
    value / base <= limit,
    `${(value / base).toFixed(2)} × (at most ${limit}; ${ms(value)} against ${ms(base)})`
  )

export const fasterBy = (what: string, factor: number, value: number, base: number) =>
  report(
    what,
    base / value >= factor,
    `${(base / value).toFixed(1)} × faster (at least ${factor}; ${ms(value)} against ${ms(base)})`
  )
