// Uses the package as its users do: installed into empty projects, from a tarball and from a git URL.
import { execa } from "execa"
import assert from "node:assert/strict"
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { basename, join, resolve } from "node:path"
import { readmePaths } from "../docs/pages.js"

const manifest = JSON.parse(readFileSync("package.json", "utf8"))
const scratch = mkdtempSync(join(tmpdir(), "pdks-package-"))
process.env.POLYDEUKES_STORE = join(scratch, "store")
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }))

// A peer that only the docs import is no development dependency, so it is taken at the oldest version that is allowed.
const versionOf = (name: string) => manifest.devDependencies[name] ?? manifest.peerDependencies[name].replace(">=", "")
const pinned = (...names: Array<string>) => names.map((name) => `${name}@${versionOf(name)}`)
const peers = Object.keys(manifest.peerDependencies).filter((name) => !manifest.peerDependenciesMeta[name])
const hosts = ["./EffectAi", "./PiDurable", "./GuardedActivity", "./SqlReplayLog"]

const step = async (name: string, work: () => Promise<unknown>) => {
  await work()
  console.log(`ok  ${name}`)
}

const install = async (name: string, source: string) => {
  const cwd = join(scratch, name)
  mkdirSync(cwd)
  writeFileSync(join(cwd, "package.json"), JSON.stringify({ private: true, type: "module" }))
  const compilerOptions = {
    strict: true,
    module: "nodenext",
    target: "es2022",
    types: ["node"],
    skipLibCheck: true,
    noEmit: true
  }
  writeFileSync(join(cwd, "tsconfig.json"), JSON.stringify({ compilerOptions }))
  const $ = execa({ cwd, preferLocal: true })
  await $`npm install --prefer-offline ${source} ${pinned(...peers, "typescript", "@types/node")}`

  await step(`${name}: the imports and their types work without the optional peers`, async () => {
    const entries = Object.keys(manifest.exports).filter(
      (entry) => /^\.(\/\w+)?$/.test(entry) && !hosts.includes(entry)
    )
    const imports = entries.map((entry, i) => `export * as module${i} from "polydeukes-effect${entry.slice(1)}"`)
    const misuse = `import { checkChangeSet } from "polydeukes-effect"\n// @ts-expect-error\ncheckChangeSet({ diff: 1 })`
    writeFileSync(join(cwd, "imports.ts"), [...imports, misuse].join("\n"))
    await $`tsc`
    await $`node --input-type=module --eval ${imports.join("\n")}`
    await assert.rejects(
      $`node --eval ${'import("polydeukes-effect/internal/core/limits.js")'}`,
      /ERR_PACKAGE_PATH_NOT_EXPORTED/
    )
  })
  await step(`${name}: the executables work`, async () => {
    const input = "--- polydeukes.config.yaml\n+++ /dev/null\n"
    await $`pdks-effect init`
    for (const engine of [
      ["--engine", "embedded"],
      ["--executable", "node_modules/.bin/pdks-embedded"]
    ]) {
      const { exitCode, stdout } = await $({ input, reject: false })`pdks-effect diff --file - ${engine}`
      assert.deepEqual([exitCode, stdout.includes("would modify protected path")], [2, true])
    }
  })
  return { $, cwd }
}

/** Every TypeScript block of the README, the docs and the JSDoc, as a module of its own. */
const extractSnippets = (folder: string) => {
  mkdirSync(folder)
  const files = ["README.md", ...["docs", "src"].flatMap((top) => readdirSync(top).map((name) => `${top}/${name}`))]
  for (const file of files.filter((name) => /\.(md|ts)$/.test(name))) {
    const source = readFileSync(file, "utf8")
    const text = file.endsWith(".ts") ? source.replace(/^ +\*( |$)/gm, "") : source
    for (const [i, [, code]] of [...text.matchAll(/^```ts\n(.*?)^```/gms)].entries()) {
      writeFileSync(join(folder, `${file.replace(/\W/g, "-")}-${i}.ts`), `${code}\nexport {}\n`)
    }
  }
  return readdirSync(folder).length
}

await execa`npm pack --pack-destination ${scratch}`
const tarball = join(scratch, `${manifest.name}-${manifest.version}.tgz`)
await step("publint", () => execa({ preferLocal: true })`publint run ${tarball} --strict`)
await step("are the types wrong", () => execa({ preferLocal: true })`attw ${tarball} --profile esm-only`)

/** Pastes a script of the README into a new project, and then installs a clone of that project, as a teammate would. */
const followReadme = async (name: string, script: string) => {
  const cwd = join(scratch, name)
  mkdirSync(cwd)
  cpSync(tarball, join(cwd, basename(tarball)))
  writeFileSync(join(cwd, "guard.mts"), readmePaths().program)
  const sh = (text: string) => execa("sh", ["-ec", text], { cwd, env: { npm_config_prefer_offline: "true" } })
  await sh("git init && git config user.name test && git config user.email test@example.invalid && npm init -y")
  const { stdout } = await sh(script)
  await sh(`git clone . ../${name}-clone && cd ../${name}-clone && npm ci && npx pdks-effect doctor`)
  return stdout
}

const { setUpAgent, tryExec, installEffect3, runProgram } = readmePaths()
await step("the README's path for Claude Code", async () => {
  assert.match(await followReadme("agent", `${setUpAgent}! ${tryExec.trim()} 2>&1`), /^Undone: removed /m)
})
await step("the README's path for Effect 3", async () => {
  assert.match(await followReadme("effect", installEffect3 + runProgram), /agent\.yml: this path is read-only/)
})

await install("git", `git+file://${resolve(".")}`)
const { $, cwd } = await install("tarball", tarball)

const forExamples = [
  "@earendil-works/pi-ai",
  "@earendil-works/chord",
  "@effect/rpc",
  "@effect/cluster",
  "@effect/sql-pg",
  "@effect/vitest",
  "vitest",
  "tsx"
]
await $`npm install --prefer-offline ${pinned(...Object.keys(manifest.peerDependenciesMeta), ...forExamples)}`
cpSync("docs/examples", join(cwd, "examples"), { recursive: true })
const snippets = extractSnippets(join(cwd, "snippets"))
assert.ok(snippets > 0)
await step(`the examples and ${snippets} snippets compile`, () => $`tsc`)
for (const example of readdirSync("docs/examples").filter((name) => name.endsWith(".ts"))) {
  await step(`docs/examples/${example} runs`, () => $`tsx examples/${example}`)
}
await step("npm start shows a script partly undone, and discarded work brought back", async () => {
  const { stdout } = await execa`npm start --silent`
  assert.match(stdout, /Left in place: changed app\.ts.*Undone: restored migrations.*NOTES\.md now holds: An idea/s)
})
