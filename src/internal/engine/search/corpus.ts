import { orFault } from "../../core/fault.js"
import { readBytes } from "../runtime/files.js"
import type { Run } from "../runtime/run.js"
import { type Document, indexDocument } from "./document.js"
import { loadSettings, type MemorySettings } from "./settings.js"
import { findSuccessors, type Successors } from "./supersession.js"
import { findDocuments } from "./walk.js"

interface ParsedFile {
  readonly bytes: Buffer
  readonly document: Document
}

/** The parsed documents of a root at one moment. A corpus is immutable, so a stopped search cannot damage it. */
export interface Corpus {
  readonly settings: MemorySettings
  readonly files: ReadonlyMap<string, ParsedFile>
  readonly documents: ReadonlyArray<Document>
  readonly successors: Successors
}

/**
 * Reads every file, because timestamps can miss an edit. Only the files that differ from `previous` are parsed again.
 */
export const loadCorpus = (run: Run, previous: Corpus | undefined): Corpus => {
  const settings = loadSettings(run, previous?.settings)
  const unchanged = new Map<string, ParsedFile>()
  const changed = new Map<string, Buffer>()
  for (const path of findDocuments(run, settings.selection)) {
    run.deadline.check()
    const bytes = orFault(`cannot read ${path}: `, () => readBytes(`${run.root}/${path}`))
    const known = previous?.files.get(path)
    if (known?.bytes.equals(bytes)) unchanged.set(path, known)
    else changed.set(path, bytes)
  }
  if (settings === previous?.settings && changed.size === 0 && unchanged.size === previous.files.size) return previous

  return run.deadline.bound(() => {
    const files = new Map(unchanged)
    for (const [path, bytes] of changed) files.set(path, { bytes, document: indexDocument(path, bytes) })
    const documents = [...files.values()].map(({ document }) => document)
    return { settings, files, documents, successors: findSuccessors(documents, settings.config) }
  })
}
