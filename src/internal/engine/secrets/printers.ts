// How much of a secret file the common text tools show. Any other program is taken to load the file, not to print it.
import { flagValues, hasFlag, textsOf } from "../commands/arguments.js"
import type { Program } from "../commands/program.js"

/** Only `whole` values can be masked. */
export type Shown = "nothing" | "whole" | "pieces"

export const isSearch = ({ name }: Program): boolean => /^(?:[ef]?grep|rg)$/.test(name)

/** Tells the patterns or scripts of `grep`, `sed` and `awk` from their files. */
export const operandsOf = (program: Program): { scripts: Array<string>; files: Array<string> } => {
  // The operands of `tee` are written, and those of `tr` are no files.
  const texts = /^(?:tee|tr)$/.test(program.name) ? [] : textsOf(program).filter(Boolean)
  const takesScript = isSearch(program) || program.name === "sed" || program.name === "awk"
  return takesScript && !hasFlag(program, "regexp", "expression", "file")
    ? { scripts: texts.slice(0, 1), files: texts.slice(1) }
    : { scripts: flagValues(program, "regexp", "expression"), files: texts }
}

type Lines = ReadonlyArray<string> | undefined

const mayMatch = (program: Program, pattern: string, lines: Lines): boolean => {
  const words = /^[\w^=|()]+$/.test(pattern.replaceAll("\\|", "|")) ? pattern.toLowerCase().match(/\w+/g) : null
  return (
    words === null ||
    lines === undefined ||
    program.flags.some(({ name }) => /context$|^invert-match$|^\d$/.test(name)) ||
    lines.some((line) => words.some((word) => line.toLowerCase().includes(word)))
  )
}

const shownBySearch = (program: Program, pattern: string, lines: Lines): Shown => {
  if (hasFlag(program, "count", "quiet", "l", "L", "files-with-matches")) return "nothing"
  if (!hasFlag(program, "only-matching")) return mayMatch(program, pattern, lines) ? "whole" : "nothing"
  const isKeyAlone = /^\^?(?:\[\^=\]|\[[\w-]+\]|\\[w+]|[\w*+])+=?$/.test(pattern)
  return isKeyAlone ? "nothing" : /\{[\d,]/.test(pattern) ? "pieces" : "whole"
}

/** `lines` are the lines of the program's input that hold a secret, or `undefined` if they are not known. */
export const shownBy = (program: Program, lines: Lines): Shown => {
  const script = operandsOf(program).scripts.join("|")
  if (isSearch(program)) return shownBySearch(program, script, lines)
  switch (program.name) {
    case "cut":
      if (hasFlag(program, "characters", "bytes")) return "pieces"
      return flagValues(program, "delimiter")[0] === "=" && flagValues(program, "fields")[0] === "1"
        ? "nothing"
        : "whole"
    case "head":
    case "tail":
      return hasFlag(program, "bytes") ? "pieces" : "whole"
    case "sed":
      if (hasFlag(program, "in-place")) return "nothing"
      if (/\{[\d,].*\\\d/.test(script)) return "pieces"
      // Such a script replaces all that follows the `=`, as `s/=.*/=hidden/` does.
      return /s(.)[^/]*=\\?\)?\.[*+]\$?\1[^&]*$/.test(script) ? "nothing" : "whole"
    case "awk":
      if (/substr\(\$[02]/.test(script)) return "pieces"
      return flagValues(program, "F")[0] === "=" &&
        /\bprintf?[ (].*\$1/.test(script) &&
        !/(?<!length\()\$[^1]/.test(script)
        ? "nothing"
        : "whole"
    case "diff":
      return hasFlag(program, "brief") ? "nothing" : "whole"
    case "sort":
      return hasFlag(program, "output") ? "nothing" : "whole"
    default:
      if (/^(?:base64|fold|hexdump|od|rev|xxd)$/.test(program.name)) return "pieces"
      return /^(?:bat|cat|column|comm|less|more|nl|sdiff|strings|tac|tee|tr|uniq)$/.test(program.name)
        ? "whole"
        : "nothing"
  }
}
