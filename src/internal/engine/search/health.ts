import { isUtf8 } from "node:buffer"
import { attempt, Fault, orFault } from "../../core/fault.js"
import { noDeadline } from "../runtime/deadline.js"
import { readBytes } from "../runtime/files.js"
import { readMarkdown } from "./document.js"
import { frontMatterFlaw } from "./frontMatter.js"
import { loadSettings, NotConfigured } from "./settings.js"
import { findDocuments, hasBase } from "./walk.js"

type MemoryHealth =
  | { readonly state: "unconfigured" }
  | { readonly state: "broken"; readonly reason: string }
  | {
      readonly state: "configured"
      /** The globs in `memory.include` that match nothing because their first folder does not exist in the root. */
      readonly missing: ReadonlyArray<{ readonly glob: string; readonly folder: string }>
      /** The remaining globs that match no document. */
      readonly unmatched: ReadonlyArray<string>
      /** The documents that a search does not read as their author meant. A search itself never reports them. */
      readonly misread: ReadonlyArray<{ readonly path: string; readonly flaw: string }>
    }

const flawOf = (path: string, bytes: Buffer): string | undefined =>
  isUtf8(bytes) ? frontMatterFlaw(readMarkdown(path, bytes).text) : "it is not saved as UTF-8"

/** Examines the memory for `doctor`, under either engine. `root` must be absolute, with its links resolved. */
export const memoryHealth = (root: string): MemoryHealth => {
  const health = attempt((): MemoryHealth => {
    const closed: Array<{ path: string; flaw: string }> = []
    const onClosed = (path: string): void =>
      void closed.push({ path, flaw: "the folder cannot be listed, and is skipped" })
    const reading = { root, deadline: noDeadline, onClosed }
    const { config, selection } = loadSettings(reading, undefined)
    const missing = selection.include.flatMap((include, index) =>
      hasBase(root, include) ? [] : [{ glob: config.include[index]!, folder: include.base.join("/") }]
    )
    const documents = findDocuments(reading, selection)
    const unmatched = selection.include.flatMap((include, index) =>
      !hasBase(root, include) || documents.some((path) => include.path.test(path)) ? [] : [config.include[index]!]
    )
    const misread = documents.flatMap((path) => {
      const flaw = flawOf(
        path,
        orFault(`cannot read ${path}: `, () => readBytes(`${root}/${path}`))
      )
      return flaw === undefined ? [] : [{ path, flaw }]
    })
    return { state: "configured", missing, unmatched, misread: [...misread, ...closed] }
  })
  if (health instanceof NotConfigured) return { state: "unconfigured" }
  return health instanceof Fault ? { state: "broken", reason: health.message } : health
}
