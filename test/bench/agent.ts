// What a guarded agent pays: the guard's defaults, the embedded engine and a replay log, in processor time.
import { strictEqual } from "node:assert"
import { effectAiAgent, type Job, piAgent } from "./agents.js"
import { atMost, median, ms, note, report } from "./measure.js"
import { disciplines, protectedPaths, times } from "./workloads.js"

const calls = 1000
const rounds = Number(process.env.ROUNDS ?? 5)

const readBeforeEdit = {
  id: "read-before-edit",
  enforce: "block",
  declare: {
    mechanism: "scoped-valve",
    sources: { history: { transcript: true } },
    scope: { source: "target.path" },
    supply: { pre: "empty" },
    extract: {
      target: [{ op: "source", of: "target.path" }],
      known: [
        { op: "source", of: "history" },
        { op: "toolUses", names: ["read", "write"] },
        { op: "filter", when: [{ field: "succeeded", eq: true }] },
        { op: "select", path: "args.file_path" }
      ]
    },
    relate: [{ id: "was-read", relation: { op: "subset", of: "target", in: "known" }, message: "read {value} first" }],
    witness: {
      extract: { old: [{ op: "source", of: "pre" }, { op: "lines" }] },
      relate: [{ id: "is-new", relation: { op: "empty", of: "old" }, message: "not new" }]
    }
  }
}

const light = { config: { protectedPaths } }
const heavy = {
  config: { protectedPaths, disciplines: disciplines.slice(0, 19), sessionDisciplines: [readBeforeEdit] },
  files: Object.fromEntries(times(1000, (i) => [`migrations/${i}.sql`, `create table t${i} (id integer);\n`]))
}

const megabytes = (bytes: number) => `${(bytes / 1e6).toFixed(2)} MB`

const complete = async (agent: typeof piAgent, job: Job) => {
  const run = await agent(job)
  strictEqual(run.written, job.calls, "a write was refused, so the figures would be of less work")
  return run
}

/**
 * One call is too short to time, so "call 1,000" is the median of the last twenty. A run's first twenty also pay for
 * the compiler, which would flatter the last, so "call 10" is the cheaper of those and of calls 101 to 120.
 */
const compare = async (
  what: string,
  agent: typeof piAgent,
  project: Omit<Job, "calls" | "isGuarded">,
  limit?: number
) => {
  const run = (isGuarded: boolean, length = calls) => complete(agent, { ...project, calls: length, isGuarded })
  // These two also warm up the compiler.
  await run(false, calls / 4)
  const half = await run(true, calls / 2)
  const [bare, guarded] = [[], []]
  for (let round = 0; round < rounds; round++) {
    for (const isGuarded of round % 2 === 0 ? [false, true] : [true, false]) {
      ;(isGuarded ? guarded : bare).push(await run(isGuarded))
    }
  }

  const [cost, base] = [guarded, bare].map((runs) => median(runs.map(({ total }) => total)))
  if (limit === undefined)
    note(`${what}, against unguarded`, `${(cost / base).toFixed(2)} × (${ms(cost)} against ${ms(base)})`)
  else atMost(`${what}, against unguarded`, limit, cost, base)
  const call = (runs, from: number, to?: number) => median(runs.flatMap(({ perCall }) => perCall.slice(from, to)))
  note(`${what}, one tool call`, `${ms(call(guarded, 0))} against ${ms(call(bare, 0))} unguarded`)
  atMost(
    `${what}, call 1,000 against call 10`,
    1.5,
    call(guarded, -20),
    Math.min(call(guarded, 0, 20), call(guarded, 100, 120))
  )
  const { logBytes } = guarded[0]
  const growth = logBytes / half.logBytes
  report(
    `${what}, its replay log`,
    logBytes <= 10e6 && growth <= 2.1,
    `${megabytes(logBytes)} (at most 10), ${growth.toFixed(2)} × that of half the calls (at most 2.1)`
  )
}

await compare("pi-durable, twenty writes to a turn", piAgent, { ...light, perTurn: 20 }, 2.5)
await compare("pi-durable, protected paths", piAgent, light, 2.5)
await compare("pi-durable, 20 disciplines and 1,000 protected files", piAgent, heavy, 2.5)
await compare("@effect/ai with history, protected paths", effectAiAgent, light)
await compare("@effect/ai with history, 20 disciplines and 1,000 protected files", effectAiAgent, heavy)

for (const [name, agent] of Object.entries({ "pi-durable": piAgent, "@effect/ai": effectAiAgent })) {
  const { written } = await agent({ ...light, calls: 70, bytes: 2 ** 20, isGuarded: true })
  report(
    `${name}, a conversation past 64 MiB of history`,
    written === 70,
    `${written} of 70 writes of 1 MiB were Upheld`
  )
}
