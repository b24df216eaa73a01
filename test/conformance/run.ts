// Usage: npm run conformance -- DIR... [--executable PATH]
// Runs every *.json case under each DIR through an executable that speaks `covenant check`: pdks-embedded by default.
import { readdirSync, readFileSync, statSync } from "node:fs"
import { availableParallelism } from "node:os"
import { join, resolve } from "node:path"
import { fileURLToPath } from "node:url"
import { parseArgs } from "node:util"
import { runCase } from "./runCase.js"

const stop = (message: string): never => {
  console.error(message)
  process.exit(2)
}

// npm runs scripts in the package's folder, and records where the user was.
const fromUser = (path: string) => resolve(process.env.INIT_CWD ?? ".", path)

const { values, positionals } = parseArgs({ options: { executable: { type: "string" } }, allowPositionals: true })
const folders = positionals.map(fromUser)
const endsInFile = folders.length > 1 && statSync(folders.at(-1), { throwIfNoEntry: false })?.isFile()
const given = values.executable ?? (endsInFile ? folders.pop() : undefined)
const executable = fromUser(given ?? fileURLToPath(new URL("../../dist/bin/pdks-embedded.cjs", import.meta.url)))

const filesIn = (folder: string) => {
  try {
    return readdirSync(folder, { recursive: true, encoding: "utf8" })
  } catch (error) {
    return stop((error as Error).message)
  }
}

if (folders.length === 0) stop("usage: npm run conformance -- DIR... [--executable PATH]")
const names = folders.flatMap((folder) => {
  const cases = filesIn(folder).filter((name) => name.endsWith(".json"))
  return cases.length === 0 ? stop(`no *.json case under ${folder}`) : cases.sort().map((name) => join(folder, name))
})

let failed = 0
const queue = names.values()
const work = async () => {
  for (const name of queue) {
    const differences = await runCase(readFileSync(name, "utf8"), executable).catch((error) => [String(error)])
    if (differences.length === 0) continue
    failed++
    console.log([`FAIL ${name}`, ...differences].join("\n  "))
  }
}
await Promise.all(Array.from({ length: availableParallelism() }, work))
console.log(`conformance: ${names.length - failed} passed, ${failed} failed`)
process.exitCode = failed === 0 ? 0 : 1
