import { execa } from "execa"
import { bin } from "../support/calls.js"

/** Runs the built `pdks-effect` with a PATH that has no pdks, and gives its status and all that it printed. */
export const runCli = async (cwd: string, ...args: Array<string>) => {
  const options = { cwd, reject: false, env: { PATH: "" } }
  const { exitCode, stderr, stdout } = await execa(process.execPath, [bin("pdks-effect"), ...args], options)
  return [exitCode, stdout + stderr] as const
}
