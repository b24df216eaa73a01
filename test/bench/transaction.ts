// A transaction around a small edit, with a warm store, beside one `git status` of the same tree.
import * as Effect from "effect/Effect"
import * as ManagedRuntime from "effect/ManagedRuntime"
import { execFileSync } from "node:child_process"
import { appendFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { resolve } from "node:path"
import { monitorEventLoopDelay } from "node:perf_hooks"
import { setTimeout as sleep } from "node:timers/promises"
import * as Embedded from "../../src/Embedded.js"
import * as Transaction from "../../src/Transaction.js"
import { atMost, elapsed, interleaved, ms, note, report } from "./measure.js"

const scratch = mkdtempSync(`${tmpdir()}/pdks-bench-`)
const store = `${scratch}/store`
const runtime = ManagedRuntime.make(Embedded.layer)
const git = (cwd: string, ...args: Array<string>) =>
  execFileSync("git", ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "-c", "gc.auto=0", ...args], {
    cwd
  })

/** Ten files in each folder, three folders deep. */
const makeTree = (files: number) => {
  const root = `${scratch}/${files}`
  for (let index = 0; index < files; index++) {
    const folder = `${root}/package${Math.floor(index / 1000)}/part${Math.floor(index / 100) % 10}/unit${Math.floor(index / 10) % 10}`
    if (index % 10 === 0) mkdirSync(folder, { recursive: true })
    writeFileSync(`${folder}/file${index % 10}.ts`, `export const value = ${index % 500}\n`.repeat(40))
  }
  writeFileSync(`${root}/polydeukes.config.yaml`, "protectedPaths: [migrations, .env]\n")
  writeFileSync(`${root}/.gitignore`, ".polydeukes/\nnode_modules/\n")
  git(root, "init", "--quiet")
  git(root, "add", "--all")
  git(root, "commit", "--quiet", "--message=start")
  return root
}

const editIn = (repoRoot: string) => async () => {
  const edit = Effect.sync(() => appendFileSync(`${repoRoot}/package0/part0/unit0/file0.ts`, "// more\n"))
  const { changes } = await runtime.runPromise(Transaction.run(edit, { repoRoot, store }))
  if (changes.length !== 1) throw new Error(`expected one change, and saw ${changes.length}`)
}

const longestStall = async (work: () => Promise<void>) => {
  const delays = monitorEventLoopDelay({ resolution: 1 })
  delays.enable()
  await work()
  delays.disable()
  return delays.max / 1e6
}

try {
  const [small, large] = [makeTree(3000), makeTree(30_000)]
  // Git rereads files that are as new as its index, which would flatter the ratio.
  await sleep(1100)
  git(large, "status")
  const coldStall = await longestStall(async () =>
    note("the first transaction on 30,000 files", ms(await elapsed(editIn(large))))
  )
  note("its longest stall", ms(coldStall))
  const exec = [
    resolve("dist/bin/pdks-effect.cjs"),
    "exec",
    "--engine=embedded",
    `--store=${store}`,
    "echo >> notes.txt"
  ]
  const status = () => git(large, "status")
  const times = await interleaved({ status, large: editIn(large), small: editIn(small) }, { rounds: 9 })
  atMost("a transaction on 30,000 files, against git status", 4, times.large, times.status)
  atMost("ten times the files", 12, times.large, times.small)

  const stall = await longestStall(async () => {
    for (let round = 0; round < 5; round++) await editIn(large)()
  })
  report("the longest stall of the event loop", stall <= 50, `${ms(stall)} (at most 50 ms)`)

  const cli = await interleaved(
    { status, exec: () => execFileSync(process.execPath, exec, { cwd: large }) },
    { rounds: 3 }
  )
  note(
    "the same through exec, with Node's start",
    `${(cli.exec / cli.status).toFixed(2)} × git status (${ms(cli.exec)})`
  )
} finally {
  await runtime.dispose()
  rmSync(scratch, { recursive: true, force: true })
}
