// Reads the patches of Codex's `apply_patch`, and works out what they make of each file.
import { ensure } from "../../../core/fault.js"
import type { Action, FileEdit } from "../events.js"

interface Section {
  readonly verb: string
  readonly path: string
  readonly movesTo: string | undefined
  readonly lines: ReadonlyArray<string>
}

const sectionsOf = (patch: string): Array<Section> => {
  const sections: Array<{ verb: string; path: string; movesTo: string | undefined; lines: Array<string> }> = []
  for (const line of patch.split(/\r?\n/)) {
    const [, verb, path = ""] = /^\s*\*\*\* (Add File|Delete File|Update File|Move to): (.+?)\s*$/.exec(line) ?? []
    const current = sections.at(-1)
    // In an update, a line that starts with a space is context, whatever follows.
    const isContext = current?.verb === "Update File" && line.startsWith(" ")
    if (verb === "Move to" && current !== undefined && !isContext) current.movesTo = path
    else if (verb !== undefined && !isContext) sections.push({ verb, path, movesTo: undefined, lines: [] })
    else if (line.trim() === "*** End Patch" && !isContext) break
    else current?.lines.push(line)
  }
  ensure(sections.length > 0, "the patch names no file")
  return sections
}

/** As Codex does, it tries an exact match, then one that ignores trailing spaces, then one that ignores indentation. */
const indexOfLines = (lines: ReadonlyArray<string>, sought: ReadonlyArray<string>, from: number): number => {
  for (const simplify of [String, (line: string) => line.trimEnd(), (line: string) => line.trim()]) {
    for (let start = from; start + sought.length <= lines.length; start++) {
      if (sought.every((line, offset) => simplify(line) === simplify(lines[start + offset]!))) return start
    }
  }
  return -1
}

/** A hunk that is not found is left out. Codex then fails, or lands a text that is judged afterwards. */
const updated = (text: string, { lines: patchLines }: Section): string => {
  const lines = text === "" ? [] : text.replace(/\n$/, "").split("\n")
  let position = 0
  for (const hunk of patchLines.join("\n").split(/^(?=@@)/m)) {
    const body = hunk.replace(/\n$/, "").split("\n")
    const anchor = body[0]!.startsWith("@@") ? body.shift()!.slice(3) : ""
    if (anchor !== "") position = Math.max(position, indexOfLines(lines, [anchor], position) + 1)
    const isAtEnd = body.at(-1) === "*** End of File" && body.pop() !== undefined
    const [old, fresh] = ["+", "-"].map((sign) =>
      body.filter((line) => !line.startsWith(sign)).map((line) => line.slice(1))
    )
    const start =
      old!.length === 0
        ? lines.length
        : indexOfLines(lines, old!, isAtEnd ? Math.max(0, lines.length - old!.length) : position)
    if (start < 0 || body.length === 0) continue
    lines.splice(start, old!.length, ...fresh!)
    if (old!.length > 0) position = start + fresh!.length
  }
  return lines.map((line) => `${line}\n`).join("")
}

const editOf = (section: Section): FileEdit => {
  const { verb, path, movesTo, lines } = section
  if (verb === "Update File") return { path, movesTo, becomes: (text) => updated(text, section) }
  const added = lines.flatMap((line) => (line.startsWith("+") ? `${line.slice(1)}\n` : []))
  return { path, becomes: verb === "Add File" ? added.join("") : undefined }
}

export const patchAction = (patch: string): Action => ({ _tag: "Write", edits: sectionsOf(patch).map(editOf) })
