// Installs the Effect 4 tarball beside Effect 4, and runs the same tests there. `--update` rewrites the API snapshot.
import { execa } from "execa"
import assert from "node:assert/strict"
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync
} from "node:fs"
import { tmpdir } from "node:os"
import { basename, join, resolve } from "node:path"
import { stageTests } from "./sharedTests.js"

assert.ok(Number.parseInt(process.versions.node) >= 22, "Effect 4 needs Node 22.19 or later")

const manifest = JSON.parse(readFileSync("package.json", "utf8"))
const effect4 = manifest.devDependencies.effect4.replace("npm:effect@", "")
const pinned = (...names: Array<string>) => names.map((name) => `${name}@${manifest.devDependencies[name]}`)
const isUpdating = process.argv.includes("--update")

const scratch = realpathSync(mkdtempSync(join(tmpdir(), "pdks-effect4-")))
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }))

const cwd = join(scratch, "project")
mkdirSync(cwd)
const $ = execa({ cwd, preferLocal: true })
const write = (name: string, text: string) => writeFileSync(join(cwd, name), text)
const install = (...packages: Array<string>) => $`npm install --prefer-offline --no-audit --no-fund ${packages}`
const compile = (...files: Array<string>) =>
  $`tsc --strict --module nodenext --types node --skipLibCheck --noEmit ${files}`

const step = async (name: string, work: () => Promise<unknown>) => {
  await work()
  console.log(`ok  ${name}`)
}

await step("npm run pack:effect4", () => execa`npm run pack:effect4`)

const imports = Object.keys(manifest.exports)
  .filter((entry) => /^\.(\/\w+)?$/.test(entry))
  .map((entry, i) => `export * as module${i} from "polydeukes-effect${entry.slice(1)}"`)
  .join("\n")

await step("every module but PiDurable, which has a peer of its own, loads with Effect 4 alone", async () => {
  write("package.json", JSON.stringify({ private: true, type: "module" }))
  await install(resolve(`${manifest.name}-${manifest.version}-effect4.tgz`), `effect@${effect4}`)
  assert.ok(!existsSync(join(cwd, "node_modules/@effect")))
  await $`node --input-type=module --eval ${imports.replace(/.*PiDurable"/, "")}`
})

await step("the executables work", async () => {
  const input = "--- polydeukes.config.yaml\n+++ /dev/null\n"
  await $`pdks-effect init`
  for (const engine of ["--engine=embedded", "--executable=node_modules/.bin/pdks-embedded"]) {
    const { exitCode, stdout } = await $({ input, reject: false })`pdks-effect diff --file - ${engine}`
    assert.deepEqual([exitCode, stdout.includes("would modify protected path")], [2, true])
  }
})

await install(
  ...["@effect/platform-node", "@effect/sql-pg", "@effect/vitest"].map((name) => `${name}@${effect4}`),
  ...pinned(...Object.keys(manifest.devDependencies).filter((name) => name.startsWith("@earendil-works/"))),
  ...pinned("ajv", "canonicalize", "execa", "sql.js", "tsx", "typescript"),
  "fast-check@3",
  "vitest@5.1.2",
  "@types/node@24"
)

await step("the README's first example runs as it stands", async () => {
  const [, example] = /^```ts\n(.*?)^```/ms.exec(readFileSync("README.md", "utf8"))!
  write("readme.ts", example)
  const { stdout } = await $`tsx readme.ts`
  assert.match(stdout, /agent\.yml: this path is read-only/)
  assert.deepEqual([existsSync(join(cwd, "hello.txt")), existsSync(join(cwd, ".github"))], [true, false])
})

await step("the types are Effect 4's own", async () => {
  write("imports.ts", imports)
  cpSync("test/effect4/types.ts", join(cwd, "types.ts"))
  await compile("imports.ts", "readme.ts", "types.ts")
})

await step("the examples in the declarations compile", async () => {
  const dist = join(cwd, "node_modules/polydeukes-effect/dist")
  const examples = readdirSync(dist)
    .filter((name) => name.endsWith(".d.ts"))
    .flatMap((name) => {
      const text = readFileSync(join(dist, name), "utf8").replace(/^ +\*( |$)/gm, "")
      return [...text.matchAll(/^```ts\n(.*?)^```/gms)].map(([, code], i) => [
        `${basename(name, ".d.ts")}${i}.ts`,
        code
      ])
    })
  assert.ok(examples.length > 0)
  for (const [name, code] of examples) write(name, `${code}\nexport {}\n`)
  await compile(...examples.map(([name]) => name))
})

await step("a log written on one line opens on the other, and has the same hashes", async () => {
  const root = join(scratch, "judged")
  mkdirSync(root)
  writeFileSync(join(root, "polydeukes.config.yaml"), "protectedPaths: [vault]\nmemory: { include: ['*.md'] }\n")
  writeFileSync(join(root, "notes.md"), "# Notes\n\nTag the release.\n")
  cpSync("test/effect4/logs.mjs", join(cwd, "logs.mjs"))
  const programs = { three: resolve("test/effect4/logs.mjs"), four: join(cwd, "logs.mjs") }
  const on = async (program: string, mode: string, log: string) =>
    JSON.parse((await $`node ${program} ${mode} ${root} ${join(scratch, log)}`).stdout)

  const written = await on(programs.three, "write", "three.jsonl")
  assert.deepEqual(
    written.outcomes.map(({ _tag }) => _tag),
    ["Upheld", "Blocked", "Found"]
  )
  assert.deepEqual(await on(programs.four, "write", "four.jsonl"), written)
  assert.deepEqual(await on(programs.four, "open", "three.jsonl"), written)
  assert.deepEqual(await on(programs.three, "open", "four.jsonl"), written)
})

await step("the shared tests pass, and the API is as recorded", async () => {
  stageTests(cwd)
  await $({ stdio: "inherit" })`vitest run --reporter=dot --maxWorkers=100% ${isUpdating ? ["--update"] : []}`
  if (isUpdating) cpSync(join(cwd, "test/api.snapshot.txt"), "test/effect4/api.snapshot.txt")
  assert.doesNotMatch(readFileSync("test/effect4/api.snapshot.txt", "utf8"), /adapters\/|"@effect\/.*";/)
})
