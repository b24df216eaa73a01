// `pdks-effect diff` of a small edit among 30,000 files, against `git status`.
import { execFileSync } from "node:child_process"
import { appendFileSync } from "node:fs"
import { join, resolve } from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import { atMost, interleaved } from "./measure.js"
import { bareSpawn, code, project, protectedPaths, times } from "./workloads.js"

const files = times(30_000, (i) => [`src/part${i % 1000}/file${i}.ts`, `// ${i}\n${code(200)}`])
const root = project(
  { protectedPaths },
  { ...Object.fromEntries(files), "empty.cjs": "", ".gitignore": ".polydeukes\n" }
)
const git = (...args: Array<string>) =>
  execFileSync("git", ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid", ...args], { cwd: root })

// Git rereads every file that is as new as its index, which it would not do in a checkout that is in use.
await sleep(1100)
git("init", "--quiet")
git("add", "--all")
git("-c", "gc.auto=0", "-c", "maintenance.auto=false", "commit", "--quiet", "--message=files")
appendFileSync(join(root, files[0][0]), "export const added = 1\n")

const run =
  (command: string, ...args: Array<string>) =>
  () =>
    bareSpawn(command, args, root, "")

const { status, empty, diff } = await interleaved(
  {
    status: run("git", "status"),
    empty: run(process.execPath, "empty.cjs"),
    diff: run(process.execPath, resolve("dist/bin/pdks-effect.cjs"), "diff", "--engine", "embedded")
  },
  { rounds: 20 }
)
atMost("pdks-effect diff among 30,000 files, less Node's start, against git status", 4, diff - empty, status)
