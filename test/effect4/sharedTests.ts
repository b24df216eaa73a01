// Lays a project out like this repository, with the installed package in place of `src` and `dist`.
import { cpSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs"
import { dirname, join, relative } from "node:path"
import { members, modules } from "../../src/effect4/names.mjs"
import { translate } from "../../src/effect4/translate.mjs"

/** Test files that are not run again. Any other, and so any new one, is. */
const leftOut = [
  // These use no Effect, or only the executables, which are the same files on both lines.
  "test/internal/{engine,pdks}/**",
  "test/{bin,conformance,docs}/**",
  // These are about the repository.
  "test/{architecture,docs,schema}.test.ts",
  // Effect 4 has only one kind of schema.
  "test/SchemaBridge.test.ts"
]

/** Tests that lean on something that only Effect 3 has. `native.effect4.ts` has each in Effect 4's terms. */
const replaced = [
  "when the parameters or the deadline are invalid",
  "and every part still encodes",
  `"Branch"} is refused`,
  "a handler's Command",
  "so is a handler's failure"
]

const membersInTests = {
  ...members,
  "Cause.isDie": "Cause.hasDies",
  "ConfigProvider.fromJson": "ConfigProvider.fromUnknown",
  "Runtime.runPromise": "Effect.runPromiseWith",
  ".unsafeInterruptAsFork(fiber.id())": ".interruptUnsafe(fiber.id)"
}

const barrels = /^(effect|@effect\/[\w-]+)$/

const forEffect4 = (file: string) =>
  translate(
    readFileSync(file, "utf8")
      .replace('"effect/FastCheck"', '"fast-check"')
      .replace(/^import \* as (\w+) from "@?effect\/.*"/gm, 'import { $1 } from "effect"'),
    {
      modules: [[barrels, "adapters/asEffect3"], ...modules],
      members: membersInTests,
      adapters: {},
      adapterPath: `./${relative(dirname(file), "test/effect4")}`
    }
  )

export const stageTests = (cwd: string) => {
  const installed = join(cwd, "node_modules/polydeukes-effect")
  for (const [name, target] of Object.entries({ src: "dist", dist: "dist", docs: "docs", schema: "schema" })) {
    rmSync(join(cwd, name), { force: true })
    symlinkSync(join(installed, target), join(cwd, name))
  }
  // Some tests use this folder as a root, and expect it to have no rules, like the repository.
  rmSync(join(cwd, "polydeukes.config.yaml"))
  cpSync(join(installed, "package.json"), join(cwd, "package.json"))
  cpSync("test", join(cwd, "test"), { recursive: true })
  cpSync("test/effect4/asEffect3.mjs", join(cwd, "test/effect4/asEffect3.js"))
  cpSync("test/effect4/api.snapshot.txt", join(cwd, "test/api.snapshot.txt"))

  for (const name of readdirSync("test", { recursive: true, encoding: "utf8" })) {
    const file = `test/${name}`
    if (/\.(ts|mjs)$/.test(name) && !name.startsWith("effect4/")) writeFileSync(join(cwd, file), forEffect4(file))
  }

  const test = {
    include: ["test/**/*.test.ts", "test/effect4/*.effect4.ts"],
    exclude: leftOut,
    testNamePattern: `^(?!.*(${replaced.map((name) => name.replace(/[^\w ]/g, "\\$&")).join("|")}))`,
    env: { POLYDEUKES_STORE: join(cwd, "../store") },
    testTimeout: 120_000,
    hookTimeout: 120_000
  }
  writeFileSync(join(cwd, "vitest.config.mjs"), `export default ${JSON.stringify({ test })}\n`)
}
