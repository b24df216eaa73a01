// Runs a bundle from its bytecode, since compiling one takes longer than most commands do. The first runs of each kind
// save only the functions that they have compiled, which load twice as fast as the whole bundle's bytecode would.
import { accessSync, constants, mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs"
import { dirname } from "node:path"
import { Script } from "node:vm"
import { unlessThrown } from "../../internal/core/values.js"
import { defaultStore } from "../../internal/workspace/store/home.js"

/** Set by the bundler. It changes whenever a bundle does. */
declare const BUNDLES_HASH: string

/** Each save adds to the one before, because a single run may take an unusual path. */
const savesOfEachKind = 3

/** An installed package is never written to, because a rule that protects it would blame the running command. */
const bytecodeFolder = (): string => (__dirname.includes("/node_modules/") ? `${defaultStore()}/bin` : __dirname)

/** Bytecode is run unchecked, so another user's is not read. */
const load = (file: string): Buffer | undefined =>
  statSync(file).uid === process.getuid?.() ? readFileSync(file) : undefined

/** The file's last byte counts the saves. */
const save = (script: Script, file: string, saves: number): void => {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 })
  accessSync(dirname(file), constants.W_OK)
  const draft = `${file}.${process.pid}`
  try {
    writeFileSync(draft, Buffer.concat([script.createCachedData(), Buffer.of(saves)]))
    renameSync(draft, file)
  } finally {
    rmSync(draft, { force: true })
  }
}

/**
 * Gives the bundle's exports. Runs of one `kind` share their bytecode, which fits only one version of Node. The bundle
 * sees `comparer` as the variable `STARTED_COMPARER`.
 */
export const runBundle = (name: string, kind: string = "any", comparer?: unknown): unknown => {
  const filename = `${__dirname}/${name}.bundle.js`
  const version = `${BUNDLES_HASH}-${process.version}-${process.platform}-${process.arch}`
  const file = (): string => `${bytecodeFolder()}/${name}.${kind}.${version}.bytecode`
  // Bytecode only saves time, so a file that cannot be read or written is no fault.
  const saved = unlessThrown(() => load(file()))
  // A bundle is ASCII, and Latin-1 is the quickest way to read that.
  const script = new Script(readFileSync(filename, "latin1"), { filename, cachedData: saved?.subarray(0, -1) })
  const saves = script.cachedDataRejected === false ? saved!.at(-1)! : 0
  if (saves < savesOfEachKind) process.on("exit", () => unlessThrown(() => save(script, file(), saves + 1)))
  const module = { exports: {} }
  script.runInThisContext()(module, require, __filename, comparer)
  return module.exports
}
