// Keeps what a search for secret files saw of each folder, so that the next process lists only those that changed.
import { existsSync, readFileSync } from "node:fs"
import { unlessThrown } from "../../core/values.js"
import type { SearchNotes } from "../../engine/secrets/finder.js"
import { storeVersion } from "./format.js"
import { homeOf, writeWhole } from "./home.js"
import { shortHash } from "./pack.js"

/** The notes only save time. Those that are damaged, or were made under another config, are not used. */
export const searchNotesFor = (root: string, config: Buffer): SearchNotes => {
  const home = (): string => homeOf(root, undefined)
  const heading = (notes: string): string => `${storeVersion} ${shortHash(config)} ${shortHash(notes)}`
  return {
    read: () => {
      const [first, notes = ""] = unlessThrown(() => readFileSync(`${home()}/folders`, "utf8").split("\n")) ?? []
      return first === heading(notes) ? notes : undefined
    },
    // A project in which no step was ever taken gets no home for this.
    write: (notes) =>
      void unlessThrown(() => existsSync(home()) && writeWhole(`${home()}/folders`, `${heading(notes)}\n${notes}`))
  }
}
