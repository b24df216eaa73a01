// Usage: npm run conformance -- DIR [EXECUTABLE]
// Runs every *.json case under DIR through an executable that speaks `covenant check`: pdks-embedded by default.
import { readdirSync, readFileSync } from "node:fs"
import { availableParallelism } from "node:os"
import { join, resolve } from "node:path"
import { fileURLToPath } from "node:url"
import { runCase } from "./runCase.js"

const stop = (message: string): never => {
  console.error(message)
  process.exit(2)
}

// npm runs scripts in the package's folder, and records where the user was.
const [folder, given] = process.argv.slice(2).map((path) => resolve(process.env.INIT_CWD ?? ".", path))
const executable = given ?? fileURLToPath(new URL("../../dist/bin/pdks-embedded.cjs", import.meta.url))

const casesIn = (directory: string) => {
  try {
    return readdirSync(directory, { recursive: true, encoding: "utf8" })
      .filter((name) => name.endsWith(".json"))
      .sort()
  } catch (error) {
    return stop((error as Error).message)
  }
}

const names = casesIn(folder ?? stop("usage: npm run conformance -- DIR [EXECUTABLE]"))
if (names.length === 0) stop(`no *.json case under ${folder}`)

let failed = 0
const queue = names.values()
const work = async () => {
  for (const name of queue) {
    const differences = await runCase(readFileSync(join(folder, name), "utf8"), executable).catch((error) => [
      String(error)
    ])
    if (differences.length === 0) continue
    failed++
    console.log([`FAIL ${name}`, ...differences].join("\n  "))
  }
}
await Promise.all(Array.from({ length: availableParallelism() }, work))
console.log(`conformance: ${names.length - failed} passed, ${failed} failed`)
process.exitCode = failed === 0 ? 0 : 1
