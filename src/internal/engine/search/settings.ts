import { configNames, findConfig, parseConfig } from "../config/configFile.js"
import { ensure, Fault, orFault, within } from "../../core/fault.js"
import { readBytes } from "../runtime/files.js"
import { type MemoryConfig, readMemoryConfig } from "../config/memoryConfig.js"
import { isObject } from "../../core/values.js"
import { compileGlob, compileInclude, type DocumentGlobs } from "./glob.js"
import type { MemoryAccess } from "./walk.js"

/** The config's compiled `memory` block, and the bytes of the config that it came from. */
export interface MemorySettings {
  readonly bytes: Buffer
  readonly config: MemoryConfig
  readonly selection: DocumentGlobs
}

const example = "for example:\n\nmemory:\n  include:\n    - 'docs/**/*.md'"

/** Thrown if the config has no `memory` block. Such a config is valid, but cannot be searched. */
export class NotConfigured extends Fault {
  constructor() {
    super(
      `memory.include is not declared — add the globs of the markdown files to index to the project config, ${example}`
    )
  }
}

/** Loads the memory settings. Returns `previous` itself if the config's bytes have not changed. */
export const loadSettings = (
  { root, deadline }: MemoryAccess,
  previous: MemorySettings | undefined
): MemorySettings => {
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
  // This runs outside the deadline. Compiling a pattern may load a module, and stopping that would leave it broken.
  const config = within(`invalid config in ${name}`, () => readMemoryConfig(fields.memory))
  const selection = deadline.bound(() => ({
    include: config.include.map(compileInclude),
    exclude: config.exclude.map(compileGlob)
  }))
  return { bytes, config, selection }
}
