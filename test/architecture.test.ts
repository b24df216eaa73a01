import { build } from "esbuild"
import { readdirSync, readFileSync } from "node:fs"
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

const wire = ["CovenantInput", "Verdict"]
const boundary = [...wire, "ExecutableResolver", "Spawner"]
const verbs = [...boundary, "Covenant", "Memory"]
const hosts = [...verbs, "Evidence", "SchemaBridge"]

const mayUse = {
  CovenantInput: [],
  Verdict: [],
  SchemaBridge: [],
  ExecutableResolver: wire,
  Spawner: wire,
  Covenant: boundary,
  Memory: boundary,
  index: verbs,
  NodePdks: verbs,
  TestSpawner: verbs,
  Embedded: verbs,
  Evidence: wire,
  Git: wire,
  EffectAi: hosts,
  PiDurable: hosts,
  ReplayLog: hosts,
  Pipeline: [...hosts, "Git", "ReplayLog"]
}

describe("imports run one way", () => {
  it("every module is in the table and is exported", () => {
    const modules = readdirSync("src").flatMap((name) => /^(\w+)\.ts$/.exec(name)?.[1] ?? [])
    const { exports } = JSON.parse(readFileSync("package.json", "utf8"))
    const exported = Object.values(exports).flatMap(({ types }) => /(\w+)\.d\.ts$/.exec(types)?.[1] ?? [])
    expect([Object.keys(mayUse).sort(), exported.sort()]).toEqual([modules.sort(), modules])
  })

  it.each(Object.entries(mayUse))("%s", async (name, allowed) => {
    const used = (await loadedBy(name)).flatMap((file) => /^src\/(\w+(?=\.ts)|bin(?=\/))/.exec(file)?.[1] ?? [])
    expect(used.filter((other) => other !== name && !allowed.includes(other))).toEqual([])
  })
})

describe("you pay for what you import", () => {
  it("the root loads no Node module, engine or barrel", async () => {
    const light = /^(src\/(internal\/(core|pdks|verbs)\/)?\w+\.ts|(effect|@effect\/schema|@effect\/platform)\/\w+)$/
    expect((await loadedBy("index")).filter((path) => !light.test(path))).toEqual([])
  })

  it("the engine's internals know no Effect", async () => {
    expect((await loadedBy("bin/pdks-embedded")).filter((path) => /^@?effect/.test(path))).toEqual([])
  })
})
