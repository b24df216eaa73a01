// Builds the same source for Effect 4, and leaves the tarball in the root. See docs/architecture.md.
import { execFileSync } from "node:child_process"
import * as fs from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join, relative, resolve } from "node:path"
import { edits, leftOut, members, modules } from "./names.mjs"
import { adaptersIn, translate } from "./translate.mjs"

const stage = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "pdks-effect4-")))
process.on("exit", () => fs.rmSync(stage, { recursive: true, force: true }))

const read = (file) => fs.readFileSync(file, "utf8")
const write = (file, text) => {
  fs.mkdirSync(dirname(join(stage, file)), { recursive: true })
  fs.writeFileSync(join(stage, file), text)
}
const copy = (from, to = from) => fs.cpSync(from, join(stage, to), { recursive: true })
const node = (...args) => execFileSync(process.execPath, args, { stdio: "inherit" })

const edited = (file) =>
  (edits[file] ?? []).reduce(
    (text, [pattern, replacement]) => {
      if (text.search(pattern) < 0)
        throw new Error(`src/${file} no longer has ${pattern}: update src/effect4/names.mjs`)
      return text.replace(pattern, replacement)
    },
    read(`src/${file}`)
  )

const stageSource = () => {
  const adapters = adaptersIn("src/effect4/adapters")
  for (const file of fs.readdirSync("src", { recursive: true })) {
    if (!file.endsWith(".ts") || leftOut.test(file)) continue
    const adapterPath = `./${relative(dirname(file), "internal/adapters")}`
    write(`src/${file}`, translate(edited(file), { modules, members, adapters, adapterPath }))
  }
  copy("src/effect4/adapters", "src/internal/adapters")
  copy("src/effect4/twins", "src")
}

// Effect 3's packages are not linked, so an import that was not translated fails to compile.
const stageDependencies = () => {
  fs.mkdirSync(join(stage, "node_modules"))
  for (const name of fs.readdirSync("node_modules").filter((each) => !/^(\.|@?effect$)/.test(each))) {
    fs.symlinkSync(resolve("node_modules", name), join(stage, "node_modules", name === "effect4" ? "effect" : name))
  }
}

const manifestOf = ({ scripts: _scripts, prettier: _prettier, devDependencies, ...manifest }) => {
  const withoutEffect = (peers) => Object.fromEntries(Object.entries(peers).filter(([name]) => !/^@?effect/.test(name)))
  const effect = devDependencies.effect4.replace("npm:effect@", "^")
  return {
    ...manifest,
    engines: { node: ">=22.19" },
    peerDependencies: { effect, "@effect/platform-node": effect, ...withoutEffect(manifest.peerDependencies) },
    peerDependenciesMeta: {
      "@effect/platform-node": { optional: true },
      ...withoutEffect(manifest.peerDependenciesMeta)
    }
  }
}

const manifest = manifestOf(JSON.parse(read("package.json")))
write("package.json", `${JSON.stringify(manifest, null, 2)}\n`)
stageSource()
stageDependencies()
copy("tsconfig.json")
// Translation can leave an import unused.
node("node_modules/typescript/bin/tsc", "--project", stage, "--noUnusedLocals", "false")

node("build.config.mjs")
for (const path of ["dist/bin", "schema", "docs", "README.md", "LICENSE"]) copy(path)

const packed = execFileSync("npm", ["pack", "--silent"], { cwd: stage, encoding: "utf8" }).trim()
const tarball = `${manifest.name}-${manifest.version}-effect4.tgz`
fs.copyFileSync(join(stage, packed), tarball)
process.stdout.write(`${tarball}\n`)
