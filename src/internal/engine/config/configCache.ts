import { posix } from "node:path"
import { configNames, findConfig, type ParseConfig } from "./configFile.js"
import { attempt, Fault, orFault } from "../../core/fault.js"
import { type Deadline, noDeadline } from "../runtime/deadline.js"
import { rereadBytes } from "../runtime/files.js"
import { prepareForPatterns } from "../runtime/regex.js"
import { compileConfig, type Config, type ConfigFile } from "./config.js"

export interface Loaded {
  readonly file: ConfigFile
  readonly layer: ConfigFile | undefined
  readonly config: Config | Fault
}

export class NoConfig extends Fault {}

const configsKept = 64

/** Reads the file again, and returns `known` itself if its name and bytes are unchanged. */
const read = (name: string, path: string, known: ConfigFile | undefined): ConfigFile => {
  const bytes = orFault(`cannot read ${name}: `, () => rereadBytes(path, known?.bytes))
  return bytes === known?.bytes && name === known.name ? known : { name, bytes }
}

/** Compiles within the deadline, and returns a fault rather than throwing it. */
export const compileInTime = (
  file: ConfigFile,
  layer: ConfigFile | undefined,
  deadline: Deadline,
  parse?: ParseConfig
): Config | Fault => {
  for (const each of [file, layer]) prepareForPatterns(each?.bytes.toString("latin1") ?? "")
  return deadline.metered(() => attempt(() => compileConfig(file, layer, parse)))
}

export type LoadConfig = (root: string, layerPath: string | undefined, deadline?: Deadline) => Loaded

/** Finds and reads the files on every call, and compiles them again unless their bytes are the same. */
export const makeConfigLoader = (parse?: ParseConfig): LoadConfig => {
  const cache = new Map<string, Loaded>()
  return (root, layerPath, deadline = noDeadline) => {
    const name = findConfig(root)
    if (name === undefined) {
      throw new NoConfig(`no Polydeukes config found in ${root} — expected one of: ${configNames.join(", ")}`)
    }
    const layerName = layerPath && posix.resolve(root, layerPath)
    const key = layerName ? `${root}\0${layerName}` : root
    const known = cache.get(key)
    const file = read(name, `${root}/${name}`, known?.file)
    const layer = layerName ? read(layerName, layerName, known?.layer) : undefined
    if (known?.file === file && known.layer === layer) return known

    const loaded = { file, layer, config: compileInTime(file, layer, deadline, parse) }
    if (cache.set(key, loaded).size > configsKept) cache.delete(cache.keys().next().value!)
    return loaded
  }
}
