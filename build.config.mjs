// Compiles the library, and bundles each executable so that it starts fast.
import { build } from "esbuild"
import { isAscii } from "node:buffer"
import { execFileSync } from "node:child_process"
import { createHash } from "node:crypto"
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { createRequire } from "node:module"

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

// Node starts CommonJS faster than a module.
const forNode = { outdir: "dist/bin", bundle: true, platform: "node", target: "node20", format: "cjs" }

const names = ["pdks-effect", "pdks-embedded", "quick-hook", "head-start"]

const { metafile } = await build({
  ...forNode,
  entryPoints: names.map((name) => `src/bin/${name}.ts`),
  outExtension: { ".js": ".bundle.js" },
  minify: true,
  // It is large and rarely needed, so it stays in node_modules until a pattern calls for it.
  external: ["regexpu-core"],
  plugins: [lazyBuiltIns],
  metafile: true,
  banner: { js: "(function (module, require, __filename, STARTED_COMPARER) {" },
  footer: { js: "})" },
  define: { "import.meta.url": "__filename", PACKAGE_VERSION: JSON.stringify(version) },
  logLevel: "warning"
})

for (const name of ["quick-hook", "head-start"]) {
  const { inputs } = metafile.outputs[`dist/bin/${name}.bundle.js`]
  const heavy = Object.keys(inputs).find((file) => /node_modules\/@?effect/.test(file))
  if (heavy !== undefined) throw new Error(`${name} must load no Effect, and has ${heavy}`)
}

const hash = createHash("sha256")
for (const name of names) {
  const bundle = readFileSync(`dist/bin/${name}.bundle.js`)
  if (!isAscii(bundle)) throw new Error(`${name} must be ASCII: use escapes in regular expressions and raw strings`)
  hash.update(bundle)
}

await build({
  ...forNode,
  entryPoints: ["src/bin/start/pdks-effect.ts", "src/bin/start/pdks-embedded.ts"],
  outExtension: { ".js": ".cjs" },
  define: { BUNDLES_HASH: JSON.stringify(hash.digest("hex").slice(0, 12)) },
  logLevel: "warning"
})

await build({ ...forNode, entryPoints: ["src/internal/workspace/snapshot/stampsHelper.ts"], logLevel: "warning" })
writeFileSync("dist/bin/package.json", '{ "type": "commonjs" }\n')

const bundled = Object.values(metafile.outputs)
  .flatMap(({ inputs }) => Object.keys(inputs))
  .flatMap((file) => /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(file)?.[0] ?? [])
const notices = [...new Set(bundled)].sort().map((folder) => {
  const licence = readdirSync(folder).find((name) => /^licen[sc]e/i.test(name))
  return `${folder.split("node_modules/").at(-1)}\n\n${readFileSync(`${folder}/${licence}`, "utf8")}`
})
writeFileSync("dist/bin/LICENSES.txt", notices.join(`\n${"-".repeat(80)}\n`))
