import { build } from "esbuild"
import { readdirSync, readFileSync } from "node:fs"
import { dirname, join } from "node:path"
import ts from "typescript"
import { describe, expect, it } from "vitest"

/** Our files and the packages that an entry loads, directly or not. */
const loadedBy = async (entry: string) => {
  const options = {
    bundle: true,
    write: false,
    metafile: true,
    packages: "external",
    platform: "node",
    format: "esm"
  } as const
  const { inputs } = (await build({ entryPoints: [`src/${entry}.ts`], ...options })).metafile
  return Object.entries(inputs).flatMap(([file, { imports }]) => [file, ...imports.map(({ path }) => path)])
}

// Each floor may import its own files and those of the floors before it.
const floors = {
  core: [],
  engine: [],
  pdks: [],
  verbs: [
    "index",
    "Covenant",
    "CovenantInput",
    "ExecutableResolver",
    "Memory",
    "Rules",
    "SchemaBridge",
    "Spawner",
    "TestSpawner",
    "Verdict"
  ],
  // The engines' layers make each write under `guard` a step.
  workspace: ["Embedded", "Evidence", "Git", "History", "MemorySection", "NodePdks", "Transaction"],
  replay: ["ReplayLog", "SqlReplayLog"],
  hosts: ["ClaudeAgent", "EffectAi", "GuardedActivity", "PiDurable"],
  pipeline: ["Pipeline"],
  bin: []
}
const order = Object.keys(floors)

const floorOf = (file: string) => {
  const [, folder, module] = /^src\/(?:(?:internal\/)?(\w+)\/|(\w+)\.\w+$)/.exec(file) ?? []
  return folder ?? order.find((floor) => floors[floor].includes(module))
}

// Imports of types count too.
const sources = readdirSync("src", { recursive: true, encoding: "utf8" })
  .filter((name) => name.endsWith(".ts") && !name.startsWith("effect4/"))
  .map((name) => {
    const file = `src/${name}`
    const imports = ts.preProcessFile(readFileSync(file, "utf8")).importedFiles.map(({ fileName }) => fileName)
    const own = imports.filter((path) => path.startsWith(".")).map((path) => join(dirname(file), path))
    return { file, floor: floorOf(file), own, packages: imports.filter((path) => !path.startsWith(".")) }
  })

describe("imports run one way", () => {
  it("every module is in the table and is exported", () => {
    const modules = readdirSync("src").flatMap((name) => /^(\w+)\.ts$/.exec(name)?.[1] ?? [])
    const { exports } = JSON.parse(readFileSync("package.json", "utf8"))
    const exported = Object.values(exports).flatMap(({ types }) => /(\w+)\.d\.ts$/.exec(types)?.[1] ?? [])
    expect([Object.values(floors).flat().sort(), exported.sort()]).toEqual([modules.sort(), modules])
  })

  it("every file is on a floor", () => {
    expect(sources.filter(({ floor }) => !order.includes(floor)).map(({ file }) => file)).toEqual([])
  })

  it("no file imports from a later floor, and pipelines use no agent host", () => {
    const isAllowed = (from: string, to: string) =>
      order.indexOf(to) <= order.indexOf(from) && !(from === "pipeline" && to === "hosts")
    const wrong = sources.flatMap(({ file, floor, own }) =>
      own.filter((other) => !isAllowed(floor, floorOf(other))).map((other) => `${file} -> ${other}`)
    )
    expect(wrong).toEqual([])
  })

  it("the first three floors know no Effect", () => {
    const plain = sources.filter(({ floor }) => order.indexOf(floor) < 3)
    expect(plain.filter(({ packages }) => packages.some((name) => /^@?effect/.test(name)))).toEqual([])
  })
})

describe("you pay for what you import", () => {
  it("the root loads no Node module, engine or barrel", async () => {
    const light = /^(src\/(internal\/(core|pdks|verbs)\/)?\w+\.ts|(effect|@effect\/schema|@effect\/platform)\/\w+)$/
    expect((await loadedBy("index")).filter((path) => !light.test(path))).toEqual([])
  })

  it.each(["Embedded", "NodePdks", "Evidence", "Git", "Transaction", "ReplayLog", "Pipeline"])(
    "%s loads no optional peer",
    async (name) => {
      const optional = Object.keys(JSON.parse(readFileSync("package.json", "utf8")).peerDependenciesMeta)
      expect((await loadedBy(name)).filter((path) => optional.some((peer) => path.startsWith(peer)))).toEqual([])
    }
  )

  it("NodePdks loads a parser only once a config calls for it", async () => {
    const options = { bundle: true, write: false, metafile: true, splitting: true, outdir: "out" } as const
    const { outputs } = (
      await build({
        entryPoints: ["src/NodePdks.ts"],
        packages: "external",
        platform: "node",
        format: "esm",
        ...options
      })
    ).metafile
    const eager = (file: string): Array<string> =>
      (outputs[file]?.imports ?? [])
        .filter(({ kind }) => kind === "import-statement")
        .flatMap(({ path }) => [path, ...eager(path)])
    const loaded = eager("out/NodePdks.js")
    expect(["effect/Layer", "yaml", "unbash", "ignore"].filter((name) => loaded.includes(name))).toEqual([
      "effect/Layer"
    ])
  })

  it("pdks-embedded loads no Effect", async () => {
    expect((await loadedBy("bin/pdks-embedded")).filter((path) => /^@?effect/.test(path))).toEqual([])
  })
})
