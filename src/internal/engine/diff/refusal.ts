import { fail } from "../../core/fault.js"
import { refuseAsTooLarge } from "../runtime/tooLarge.js"

export const refusePatch = (reason: string): never => fail(`unified diff: ${reason}`)

/** More files than this would fill the heap before any was judged. */
export const maxPatchFiles = 250_000

export const refuseManyFiles = (): never => refuseAsTooLarge("the patch has", maxPatchFiles, "files")

/**
 * Prepares a line for quoting in a message. It shortens the line, and escapes characters that a terminal would obey.
 */
export const showLine = (line: string): string =>
  line.slice(0, 2000).replace(/[^\P{Cc}\t]/gu, (char) => `\\x${char.charCodeAt(0).toString(16).padStart(2, "0")}`)

export const refusePasted = (line: string): never =>
  refusePatch(`a file header has stray blanks, as after pasting: "${showLine(line)}"`)
