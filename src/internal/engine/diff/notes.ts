// This package puts notes in front of a patch, and git and pdks skip them as prose. Anyone can forge a note. So a note
// must never allow more than a patch could get by other means, such as by adding a block that changes nothing.
import { quote, unquote } from "./paths.js"

export const notePrefix = "# polydeukes-effect: "

const [exact, also] = [`${notePrefix}paths start at the root`, `${notePrefix}also changed `]

/** Tells the engine that the patch's paths start at the root, even if their first folder does not exist on disk. */
export const exactPathsNote: string = `${exact}\n`

/**
 * Makes a note that lists paths which were changed earlier. A rule that reads `changes` then also passes if it would
 * pass with these paths added.
 */
export const alsoChangedNote = (paths: ReadonlyArray<string>): string =>
  paths.map((path) => `${also}${quote(path)}\n`).join("")

export const readNotes = (lines: ReadonlyArray<string>): { isExact: boolean; alsoChanged: Array<string> } => ({
  isExact: lines.includes(exact),
  alsoChanged: lines.filter((line) => line.startsWith(also)).map((line) => unquote(line.slice(also.length)))
})
