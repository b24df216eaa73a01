import { posix } from "node:path"
import { configNames, findConfig } from "./configFile.js"
import { attempt, Fault, orFault } from "../../core/fault.js"
import { readBytes } from "../runtime/files.js"
import { compileConfig, type Config, type ConfigFile } from "./config.js"

export interface Loaded {
  readonly file: ConfigFile
  readonly layer: ConfigFile | undefined
  readonly config: Config | Fault
}

export class NoConfig extends Fault {}

const configsKept = 64

const read = (name: string, path: string): ConfigFile => ({
  name,
  bytes: orFault(`cannot read ${name}: `, () => readBytes(path))
})

const isSame = (a: ConfigFile | undefined, b: ConfigFile | undefined): boolean =>
  a === undefined || b === undefined ? a === b : a.name === b.name && a.bytes.equals(b.bytes)

/** Finds and reads the files on every call, and compiles them again unless their bytes are the same. */
export const makeConfigLoader = (): ((root: string, layerPath: string | undefined) => Loaded) => {
  const cache = new Map<string, Loaded>()
  return (root, layerPath) => {
    const name = findConfig(root)
    if (name === undefined) {
      throw new NoConfig(`no Polydeukes config found in ${root} — expected one of: ${configNames.join(", ")}`)
    }
    const file = read(name, `${root}/${name}`)
    const layerName = layerPath && posix.resolve(root, layerPath)
    const layer = layerName ? read(layerName, layerName) : undefined

    const key = layerName ? `${root}\0${layerName}` : root
    const known = cache.get(key)
    if (known !== undefined && isSame(known.file, file) && isSame(known.layer, layer)) return known
    const loaded = { file, layer, config: attempt(() => compileConfig(file, layer)) }
    if (cache.set(key, loaded).size > configsKept) cache.delete(cache.keys().next().value!)
    return loaded
  }
}
