// Judges a folder's `irreversible.json` through the built `pdks-effect check`, under the starter. It runs no command.
import { execFileSync, spawnSync } from "node:child_process"
import { mkdtempSync, readFileSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { fileURLToPath } from "node:url"

const [folder] = process.argv.slice(2)
if (folder === undefined) throw new Error("usage: npm run test:irreversible -- FOLDER")
const cases: Array<{ command: string; irreversible: boolean }> = JSON.parse(
  readFileSync(join(folder, "irreversible.json"), "utf8")
)
const cli = fileURLToPath(new URL("../../dist/bin/pdks-effect.cjs", import.meta.url))
const cwd = mkdtempSync(join(tmpdir(), "pdks-irreversible-"))

const faultOf = ({ command, irreversible }: (typeof cases)[number]): Array<string> => {
  const tools = { mutating: [], shell: ["bash"], commandArgs: ["command"] }
  const input = JSON.stringify({
    toolCalls: [{ name: "bash", args: { command } }],
    subagentSpawns: [],
    userMessages: [],
    tools
  })
  const { stdout } = spawnSync(process.execPath, [cli, "check", "--engine", "embedded", "--json", "-"], {
    cwd,
    input,
    encoding: "utf8"
  })
  const { _tag, findings = [] } = JSON.parse(stdout)
  const isRight = irreversible
    ? _tag === "Blocked" && findings.some(({ rule }) => rule === "irreversible")
    : _tag === "Upheld"
  return isRight ? [] : [`  ${irreversible ? "missed" : "refused"} (${_tag}): ${JSON.stringify(command)}`]
}

try {
  execFileSync(process.execPath, [cli, "init"], { cwd })
  const faults = cases.flatMap(faultOf)
  console.log([`irreversible: ${cases.length - faults.length} of ${cases.length} as expected`, ...faults].join("\n"))
  if (faults.length > 0 || cases.length === 0) process.exitCode = 1
} finally {
  rmSync(cwd, { recursive: true, force: true })
}
