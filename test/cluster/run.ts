// Runs this folder's `*.cluster.ts` files against the packed package, installed beside the real database drivers.
// SQLite's driver compiles an addon, so it is installed only here. Arguments go to vitest.
import { execa } from "execa"
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"

const { name, version, devDependencies } = JSON.parse(readFileSync("package.json", "utf8"))
const cwd = mkdtempSync(join(tmpdir(), "pdks-cluster-"))
process.on("exit", () => rmSync(cwd, { recursive: true, force: true }))
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1))

const effects = ["cluster", "platform", "platform-node", "schema", "sql", "sql-pg", "vitest", "workflow"]
const pinned = ["effect", "execa", "tsx", "vitest", ...effects.map((name) => `@effect/${name}`)].map(
  (name) => `${name}@${devDependencies[name]}`
)

console.log("installing the package and the drivers")
await execa`npm pack --pack-destination ${cwd}`
writeFileSync(join(cwd, "package.json"), JSON.stringify({ private: true, type: "module" }))
// Unoptimised, SQLite compiles in a fraction of the time.
const env = { npm_config_build_from_source: "true", CFLAGS: "-O0", CXXFLAGS: "-O0", JOBS: "2" }
const packages = [`./${name}-${version}.tgz`, "@effect/sql-sqlite-node@0.53.0", ...pinned]
await execa({ cwd, env })`npm install --prefer-offline ${packages}`

for (const folder of ["test/cluster", "test/support", "docs/examples/cluster"]) {
  cpSync(folder, join(cwd, folder), { recursive: true })
}
// The tests that `npm test` shares import from src/.
symlinkSync(`node_modules/${name}/dist`, join(cwd, "src"))
const test = {
  include: ["test/cluster/*.cluster.ts"],
  fileParallelism: false,
  testTimeout: 360_000,
  hookTimeout: 60_000
}
writeFileSync(join(cwd, "vitest.config.js"), `export default ${JSON.stringify({ test })}`)

const vitest = execa({ cwd, preferLocal: true, stdio: "inherit", reject: false })
process.exitCode = (await vitest`vitest run --reporter verbose ${process.argv.slice(2)}`).exitCode ?? 1
