import { configNames, findConfig, parseConfig } from "../config/configFile.js"
import { ensure, Fault, orFault, within } from "../../core/fault.js"
import { readBytes } from "../runtime/files.js"
import { type MemoryConfig, readMemoryConfig } from "../config/memoryConfig.js"
import { isObject } from "../../core/values.js"
import { compileGlob, compileInclude, type Selection } from "./glob.js"
import type { Reading } from "./walk.js"

/** The config's `memory` block, compiled, with the bytes it came from. */
export interface Settings {
  readonly bytes: Buffer
  readonly config: MemoryConfig
  readonly selection: Selection
}

const example = "for example:\n\nmemory:\n  include:\n    - 'docs/**/*.md'"

/** The config has no `memory` block, which is a fault only for one who asks the memory. */
export class NotConfigured extends Fault {
  constructor() {
    super(
      `memory.include is not declared — add the globs of the markdown files to index to the project config, ${example}`
    )
  }
}

/** Returns `previous` itself while the config's bytes are the same. */
export const loadSettings = ({ root, deadline }: Reading, previous: Settings | undefined): Settings => {
  const name = findConfig(root)
  ensure(
    name !== undefined,
    `no config in ${root} (${configNames.join(", ")}) — run pdks memory from the directory that holds it, ` +
      `or create one that declares memory.include, ${example}`
  )
  const bytes = orFault(`failed to read ${name}: `, () => readBytes(`${root}/${name}`))
  if (previous?.bytes.equals(bytes)) return previous

  const fields = deadline.bound(() => parseConfig(name, bytes))
  if (!isObject(fields) || fields.memory === undefined) throw new NotConfigured()
  // Not bounded: compiling a pattern may load a module, which a stop would leave half loaded.
  const config = within(`invalid config in ${name}`, () => readMemoryConfig(fields.memory))
  const selection = deadline.bound(() => ({
    include: config.include.map(compileInclude),
    exclude: config.exclude.map(compileGlob)
  }))
  return { bytes, config, selection }
}
