// Runs a bundle from its bytecode, since compiling one takes longer than most commands do. The first runs of each kind
// save the functions that they have compiled. That is half of a bundle, and loads twice as fast as all of it.
import { accessSync, constants, readFileSync, renameSync, writeFileSync } from "node:fs"
import { Script } from "node:vm"
import { unlessThrown } from "../../internal/core/values.js"

/** Set by the bundler. It changes whenever a bundle does. */
declare const BUNDLES_HASH: string

/** Each save adds to the one before, because a single run may take an unusual path. */
const savesOfEachKind = 3

/** The file's last byte counts the saves. */
const save = (script: Script, file: string, saves: number): void => {
  accessSync(__dirname, constants.W_OK)
  const draft = `${file}.${process.pid}`
  writeFileSync(draft, Buffer.concat([script.createCachedData(), Buffer.of(saves)]))
  renameSync(draft, file)
}

/** Gives the bundle's exports. Runs of one `kind` share their bytecode, which fits only one version of Node. */
export const runBundle = (name: string, kind: string = "any"): unknown => {
  const filename = `${__dirname}/${name}.bundle.js`
  const file = `${__dirname}/${name}.${kind}.${BUNDLES_HASH}-${process.version}-${process.platform}-${process.arch}.bytecode`
  // Bytecode only saves time, so a file that cannot be read or written is no fault.
  const saved = unlessThrown(() => readFileSync(file))
  // A bundle is ASCII, and Latin-1 is the quickest way to read that.
  const script = new Script(readFileSync(filename, "latin1"), { filename, cachedData: saved?.subarray(0, -1) })
  const saves = script.cachedDataRejected === false ? saved!.at(-1)! : 0
  if (saves < savesOfEachKind) process.on("exit", () => unlessThrown(() => save(script, file, saves + 1)))
  const module = { exports: {} }
  script.runInThisContext()(module, require, __filename)
  return module.exports
}
