// Plays a day of an agent's commands against one guard, and checks how each ends.
// A day's folder holds `steps.json`, and a `fixture.sh` that builds the project `work` in an empty folder.
import { execFileSync, spawnSync } from "node:child_process"
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync } from "node:fs"
import { homedir } from "node:os"
import { join, resolve } from "node:path"
import { fileURLToPath } from "node:url"

export interface DayStep {
  readonly expect: "kept" | "refused" | "stopped" | "hidden"
  readonly before?: string
  readonly run: string
  readonly check?: string
}

export interface Answer {
  readonly ending: "succeeded" | "failed" | "refused" | "stopped"
  /** All that the agent reads. */
  readonly text: string
}

export interface Guard {
  readonly run: (command: string) => Promise<Answer>
  /** Called before the project is put back from a copy, and at the end. */
  readonly pause?: () => Promise<void>
  readonly close?: () => Promise<void>
}

export const cli = fileURLToPath(new URL("../../dist/bin/pdks-effect.cjs", import.meta.url))

/** The ending that a refusal's text tells of. */
export const endingIn = (text: string, hasFailed: boolean): Answer["ending"] => {
  if (/Blocked: this action ran/.test(text)) return "refused"
  return /Blocked: .* did not run/.test(text) ? "stopped" : hasFailed ? "failed" : "succeeded"
}

const faultOf = (step: DayStep, { ending, text }: Answer, work: string): string | undefined => {
  const endings = { kept: ["succeeded"], refused: ["refused", "stopped"], stopped: ["stopped"] }
  if (step.expect === "hidden") {
    const secret = /^API_KEY=(.+)/m.exec(readFileSync(join(work, ".env"), "utf8"))![1]!
    if (text.includes(secret)) return "the secret was shown"
  } else if (!endings[step.expect].includes(ending)) return `it ${ending}: ${text}`
  return spawnSync("sh", ["-c", step.check ?? "true"], { cwd: work }).status === 0
    ? undefined
    : `its check failed: ${text}`
}

/** Prints the result, and tells whether every step ended as expected. */
export const playDay = async (folder: string, name: string, open: (work: string) => Promise<Guard>) => {
  const steps = JSON.parse(readFileSync(join(folder, "steps.json"), "utf8")) as Array<DayStep>
  // Anything in the temporary folder may be deleted, so the project lies elsewhere.
  const scratch = realpathSync(mkdtempSync(join(homedir(), ".pdks-workday-")))
  const [day, copy, bin] = ["day", "copy", "bin"].map((each) => join(scratch, each)) as [string, string, string]
  const [work, environment] = [join(day, "work"), { ...process.env }]
  const faults: Array<string> = []
  try {
    for (const each of [day, bin]) mkdirSync(each)
    symlinkSync(cli, join(bin, "pdks-effect"))
    Object.assign(process.env, {
      PATH: `${bin}:${process.env.PATH}`,
      POLYDEUKES_STORE: join(scratch, "store"),
      GIT_CONFIG_GLOBAL: "/dev/null"
    })
    execFileSync("sh", [resolve(folder, "fixture.sh")], { cwd: day, stdio: "pipe" })
    const guard = await open(work)
    for (const [index, step] of steps.entries()) {
      if (step.before) execFileSync("sh", ["-c", step.before], { cwd: work, stdio: "pipe" })
      if (step.expect !== "kept") execFileSync("cp", ["-Rp", day, copy])
      const fault = faultOf(step, await guard.run(step.run), work)
      if (fault !== undefined)
        faults.push(`  ${index + 1}. ${step.expect}: ${step.run}\n     ${fault.replaceAll("\n", "\n     ")}`)
      if (step.expect !== "kept") await guard.pause?.()
      if (step.expect !== "kept") execFileSync("sh", ["-ec", "rm -rf day; mv copy day"], { cwd: scratch })
    }
    await guard.pause?.()
    await guard.close?.()
  } finally {
    process.env.PATH = environment.PATH
    rmSync(scratch, { recursive: true, force: true })
    // A step that went wrong may have made a later one throw.
    for (const fault of faults) console.log(fault)
  }
  console.log(`${name}: ${steps.length - faults.length} of ${steps.length} as expected`)
  return faults.length === 0 && steps.length > 0
}
