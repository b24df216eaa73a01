// Removes a secret file's lines from a diff. The judge's diff reader cannot be used, because a diff that it refuses is
// logged too. Headers and line counts are kept, so the result still shows the same changes to the same files.
import { unquote } from "../../engine/diff/paths.js"
import { redacted } from "../../engine/secrets/masker.js"
import type { IsSecret } from "./secrets.js"

const namesFile = /^\s*(?:diff|Index:|---|\+\+\+|\*\*\*|(?:rename|copy) (?:from|to)) (.*)/
const holdsNoText =
  /^(?:index |(?:old|new|new file|deleted file) mode |(?:dis)?similarity index |Binary files |GIT binary patch|\\ No newline|\s*$)/
const hunkHeader = /^\s*@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/

const pathsIn = (names: string): Array<string> => [
  names.split("\t", 1)[0]!,
  ...Array.from(names.matchAll(/"(?:[^"\\]|\\.)*"|\S+/g), ([word]) => unquote(word))
]

/** `decode` turns a file name back into text, if the diff was read as one character for each byte. */
export const redactDiff = (
  diff: string,
  isSecret: IsSecret,
  mark: (hidden: string) => string,
  decode: (name: string) => string
): string => {
  const lines = diff.split("\n")
  const hidden: Array<string> = []
  let firstHidden = -1
  let [isInSecret, isAfterDiffLine] = [false, false]
  let [oldLeft, newLeft, indent] = [0, 0, 0]

  const hideFrom = (index: number, column: number): void => {
    const line = lines[index]!
    if (!isInSecret || line.slice(column).trim() === "") return
    if (hidden.push(line) === 1) firstHidden = index
    lines[index] = `${line.slice(0, column)}${redacted}${line.endsWith("\r") ? "\r" : ""}`
  }

  const readHunkLine = (line: string, index: number): void => {
    if (line[indent] !== "+") oldLeft--
    if (line[indent] !== "-") newLeft--
    // A hunk that declares too many lines would swallow the next file's header, so such a header is still checked.
    if (line.startsWith("+++ ", indent)) isInSecret ||= pathsIn(decode(line.slice(indent + 4).trimEnd())).some(isSecret)
    hideFrom(index, indent + 1)
  }

  const readHeader = (line: string, index: number, names: string): void => {
    const isDiffLine = /^\s*(?:diff|Index:) /.test(line)
    const startsSides = /^\s*--- /.test(line) && /^\s*\+\+\+ /.test(lines[index + 1] ?? "")
    if (isDiffLine || (startsSides && !isAfterDiffLine)) isInSecret = false
    isAfterDiffLine ||= isDiffLine
    isInSecret ||= pathsIn(decode(names)).some(isSecret)
  }

  lines.forEach((line, index) => {
    if ((oldLeft > 0 || newLeft > 0) && /^(?:[-+ ]|\r?$)/.test(line.slice(indent))) return readHunkLine(line, index)
    const [hunk, header] = [hunkHeader.exec(line), namesFile.exec(line)]
    if (hunk !== null) {
      oldLeft = Number(hunk[1] ?? 1)
      newLeft = Number(hunk[2] ?? 1)
      indent = line.indexOf("@")
      isAfterDiffLine = false
      // Git ends a hunk's header with a nearby line of the file, which must be hidden too.
      hideFrom(index, hunk[0].length)
    } else if (header !== null) readHeader(line, index, header[1]!.trimEnd())
    else if (!holdsNoText.test(line)) hideFrom(index, 0)
  })

  if (firstHidden < 0) return diff
  lines[firstHidden] = lines[firstHidden]!.replace(redacted, mark(hidden.join("\n")))
  return lines.join("\n")
}
