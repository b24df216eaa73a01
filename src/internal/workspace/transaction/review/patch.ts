// Writes changes as a unified diff.
import { structuredPatch } from "diff"
import type { FileChange } from "../../../core/request.js"

const gitQuoted = (path: string): string => {
  const escaped = path.replace(
    /[^ !#-[\]-\uffff]/g,
    (character) => `\\${character.charCodeAt(0).toString(8).padStart(3, "0")}`
  )
  return escaped === path && !path.includes(" ") ? path : `"${escaped}"`
}

/** The part of a diff that names the file and shows none of its text. */
export const patchHeader = ({ kind, path }: FileChange): string => {
  const [a, b] = [gitQuoted(`a/${path}`), gitQuoted(`b/${path}`)]
  return `diff --git ${a} ${b}\n--- ${kind === "create" ? "/dev/null" : a}\n+++ ${kind === "delete" ? "/dev/null" : b}\n`
}

/** Past this many changed lines, the file counts as rewritten, which shows the judge more and never less. */
const maxEditLength = 2000

const noLineEnd = "\\ No newline at end of file"

const signed = (sign: string, text: string): Array<string> => {
  const lines = text === "" ? [] : text.replace(/\n$/, "").split("\n")
  return [...lines.map((line) => sign + line), ...(/[^\n]$/.test(text) ? [noLineEnd] : [])]
}

const span = (start: number, count: number): string => `${count === 0 ? start - 1 : start},${count}`

export const rewriteHunk = ({ pre = "", post = "" }: FileChange): string => {
  const [removed, added] = [signed("-", pre), signed("+", post)]
  if (removed.length + added.length === 0) return ""
  const [removedCount, addedCount] = [removed, added].map((lines) => lines.length - Number(lines.at(-1) === noLineEnd))
  return [`@@ -${span(1, removedCount!)} +${span(1, addedCount!)} @@`, ...removed, ...added, ""].join("\n")
}

export const patchHunks = (change: FileChange, context: number): string => {
  const { pre = "", post = "" } = change
  const patch =
    pre === "" || post === "" ? undefined : structuredPatch("", "", pre, post, "", "", { context, maxEditLength })
  if (patch === undefined) return rewriteHunk(change)
  const hunks = patch.hunks.map(({ oldStart, oldLines, newStart, newLines, lines }) =>
    [`@@ -${span(oldStart, oldLines)} +${span(newStart, newLines)} @@`, ...lines, ""].join("\n")
  )
  return hunks.join("")
}
