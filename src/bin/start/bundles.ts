// Runs a bundle from its bytecode, since compiling one takes longer than most commands do. Bytecode fits one version of
// Node only, so the first run under each version saves it beside the bundle.
import { accessSync, constants, existsSync, readFileSync, renameSync, writeFileSync } from "node:fs"
import type * as V8 from "node:v8"
import { Script } from "node:vm"
import { unlessThrown } from "../../internal/core/values.js"

/** Set by the bundler. It changes whenever a bundle does. */
declare const BUNDLES_HASH: string

const compileAndSave = (source: string, filename: string, bytecode: string): Script => {
  accessSync(__dirname, constants.W_OK)
  const { setFlagsFromString } = require("node:v8") as typeof V8
  // V8 would otherwise leave each function uncompiled until its first call.
  setFlagsFromString("--no-lazy")
  const script = unlessThrown(() => new Script(source, { filename }))
  setFlagsFromString("--lazy")
  const draft = `${bytecode}.${process.pid}`
  writeFileSync(draft, script!.createCachedData())
  renameSync(draft, bytecode)
  return script!
}

/** Gives the bundle's exports. */
export const runBundle = (name: string): unknown => {
  const filename = `${__dirname}/${name}.bundle.js`
  const bytecode = `${__dirname}/${name}.${BUNDLES_HASH}-${process.version}-${process.platform}-${process.arch}.bytecode`
  // A bundle is ASCII, and Latin-1 is the quickest way to read that.
  const source = readFileSync(filename, "latin1")
  const cachedData = existsSync(bytecode) ? readFileSync(bytecode) : undefined
  // Bytecode only saves time, so a folder that cannot take it is no fault.
  const compiled = cachedData ? undefined : unlessThrown(() => compileAndSave(source, filename, bytecode))
  const module = { exports: {} }
  ;(compiled ?? new Script(source, { filename, cachedData })).runInThisContext()(module, require, __filename)
  return module.exports
}
