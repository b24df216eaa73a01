// Compiles the library, and bundles each executable so that it starts fast.
import { build } from "esbuild"
import { execFileSync } from "node:child_process"
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { createRequire } from "node:module"
import { setFlagsFromString } from "node:v8"
import { Script } from "node:vm"

const require = createRequire(import.meta.url)
const { version } = JSON.parse(readFileSync("package.json", "utf8"))

rmSync("dist", { recursive: true, force: true })
const tsc = require.resolve("typescript/bin/tsc")
execFileSync(process.execPath, [tsc, "--project", "tsconfig.build.json"], { stdio: "inherit" })

// Loading these is a part of every start, though most runs use few of them. In a bundle, each loads when first used.
const lazyBuiltIns = {
  name: "lazy-built-ins",
  setup({ onLoad, onResolve }) {
    onResolve(
      { filter: /^node:(child_process|crypto|fs\/promises|os|worker_threads|zlib)$/, namespace: "file" },
      ({ path }) => ({ path, namespace: "lazy" })
    )
    onLoad({ filter: /./, namespace: "lazy" }, ({ path }) => ({
      contents: `for (const name of ${JSON.stringify(Object.keys(require(path)))})
        Object.defineProperty(exports, name, { enumerable: true, get: () => require("${path}")[name] })`
    }))
  }
}

const { metafile } = await build({
  entryPoints: ["src/bin/pdks-effect.ts", "src/bin/pdks-embedded.ts"],
  outdir: "dist/bin",
  outExtension: { ".js": ".bundle.js" },
  bundle: true,
  minify: true,
  // It is large and rarely needed, so it stays in node_modules until a pattern calls for it.
  external: ["regexpu-core"],
  plugins: [lazyBuiltIns],
  metafile: true,
  platform: "node",
  target: "node20",
  // Node starts CommonJS faster than a module.
  format: "cjs",
  define: { "import.meta.url": "__filename", PACKAGE_VERSION: JSON.stringify(version) },
  logLevel: "warning"
})

// Compiling a bundle takes longer than most commands do, so its bytecode is saved beside it. That fits only the Node
// that built it. Any other finds no such file, and compiles the bundle as usual.
const launcher = (name) => `#!/usr/bin/env node
const { existsSync, readFileSync } = require("node:fs")
const { Script } = require("node:vm")
const filename = \`\${__dirname}/${name}.bundle.js\`
const bytecode = \`\${__dirname}/${name}.\${process.version}-\${process.platform}-\${process.arch}.bytecode\`
const cachedData = existsSync(bytecode) ? readFileSync(bytecode) : undefined
new Script(readFileSync(filename, "utf8"), { filename, cachedData }).runInThisContext()(require, __filename)
`

for (const name of ["pdks-effect", "pdks-embedded"]) {
  const filename = `dist/bin/${name}.bundle.js`
  const source = `(function (require, __filename) {${readFileSync(filename, "utf8").replace(/^#!.*/, "")}})`
  writeFileSync(filename, source)
  // V8 would otherwise leave each function uncompiled until its first call.
  setFlagsFromString("--no-lazy")
  const script = new Script(source, { filename })
  setFlagsFromString("--lazy")
  const { version, platform, arch } = process
  writeFileSync(`dist/bin/${name}.${version}-${platform}-${arch}.bytecode`, script.createCachedData())
  writeFileSync(`dist/bin/${name}.cjs`, launcher(name), { mode: 0o755 })
}

const bundled = Object.values(metafile.outputs)
  .flatMap(({ inputs }) => Object.keys(inputs))
  .flatMap((file) => /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(file)?.[0] ?? [])
const notices = [...new Set(bundled)].sort().map((folder) => {
  const licence = readdirSync(folder).find((name) => /^licen[sc]e/i.test(name))
  return `${folder.split("node_modules/").at(-1)}\n\n${readFileSync(`${folder}/${licence}`, "utf8")}`
})
writeFileSync("dist/bin/LICENSES.txt", notices.join(`\n${"-".repeat(80)}\n`))
