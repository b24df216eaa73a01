// Runs a folder of ordinary commands through the built `pdks-effect exec`, each in a fresh repository.
// The folder holds `commands.json`, and a `fixture.sh` that guards paths as protected or, given `read-only`, by a rule.
import { execFileSync, spawnSync } from "node:child_process"
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join, resolve } from "node:path"
import { fileURLToPath } from "node:url"
import { isDeepStrictEqual } from "node:util"
import { stateOf } from "./snapshot.js"

interface Case {
  readonly name: string
  readonly command: string
  readonly changes: boolean
}

const [folder] = process.argv.slice(2)
if (folder === undefined) throw new Error("usage: npm run test:commands -- FOLDER")
const cases = JSON.parse(readFileSync(join(folder, "commands.json"), "utf8")) as Array<Case>
const { bin } = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8"))
const cli = fileURLToPath(new URL(`../../${bin["pdks-effect"]}`, import.meta.url))

const scratch = realpathSync(mkdtempSync(join(tmpdir(), "pdks-commands-")))
const root = join(scratch, "repo")
// With fixed dates, a commit has the same id guarded and unguarded.
const date = "2020-01-01T00:00:00Z"
const env = {
  ...process.env,
  POLYDEUKES_STORE: join(scratch, "store"),
  GIT_AUTHOR_DATE: date,
  GIT_COMMITTER_DATE: date,
  GIT_CONFIG_GLOBAL: "/dev/null"
}

const makeFixture = (config: string) => {
  mkdirSync(join(scratch, config))
  execFileSync("/bin/sh", [resolve(folder, "fixture.sh"), config], { cwd: join(scratch, config), env })
}

const runInFresh = (config: string, program: string, args: Array<string>) => {
  for (const each of [root, env.POLYDEUKES_STORE]) rmSync(each, { recursive: true, force: true })
  execFileSync("cp", ["-Rp", join(scratch, config), root])
  const before = stateOf(root)
  const { status, stdout, stderr } = spawnSync(program, args, { cwd: root, env, encoding: "utf8", input: "" })
  return { before, after: stateOf(root), status, stdout, stderr }
}

/** Durations and times of day differ from run to run. */
const withoutNumbers = (output: string) => output.replace(/[\d.]+/g, "0")

const isGuarded = (path: string) =>
  /(^|\t)(migrations(\/|$)|\.env$|package-lock\.json$|polydeukes\.config\.)/.test(path)

const guardedPart = ({ files, index, branch, commit }: ReturnType<typeof stateOf>) => ({
  files: Object.entries(files).filter(([path]) => isGuarded(path)),
  index: index.split("\n").filter(isGuarded),
  branch,
  commit
})

const faultOf = (config: string, { command, changes }: Case): string | undefined => {
  const guarded = runInFresh(config, process.execPath, [cli, "exec", "--engine", "embedded", command])
  if (changes) {
    if (guarded.status !== 2) return `status ${guarded.status}, not 2: ${guarded.stderr}`
    if (!isDeepStrictEqual(guardedPart(guarded.after), guardedPart(guarded.before)))
      return `not put back: ${guarded.stderr}`
    const whole = runInFresh(config, process.execPath, [cli, "exec", "--engine", "embedded", "--undo", "all", command])
    return whole.status === 2 && isDeepStrictEqual(whole.after, whole.before)
      ? undefined
      : `not as it was under --undo all: ${whole.stderr}`
  }
  const plain = runInFresh(config, "/bin/sh", ["-c", command])
  if (guarded.status !== Math.min(plain.status ?? 1, 1)) return `status ${guarded.status}: ${guarded.stderr}`
  if (withoutNumbers(guarded.stdout) !== withoutNumbers(plain.stdout)) return "printed something else than unguarded"
  return isDeepStrictEqual(guarded.after, plain.after) ? undefined : "left other files than unguarded"
}

try {
  for (const config of ["protected", "read-only"]) {
    makeFixture(config)
    // A protected path may not even be named, so harmless commands are held only to the read-only config.
    const applicable = cases.filter(({ changes }) => changes || config === "read-only")
    const faults = applicable.flatMap((each) => {
      const fault = faultOf(config, each)
      return fault === undefined ? [] : `  ${each.name}: ${fault}`
    })
    console.log(
      [`${config}: ${applicable.length - faults.length} of ${applicable.length} as expected`, ...faults].join("\n")
    )
    if (faults.length > 0 || applicable.length === 0) process.exitCode = 1
  }
} finally {
  rmSync(scratch, { recursive: true, force: true })
}
