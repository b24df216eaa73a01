// Checks the lines of a patch that belong to no file's block. Commit messages and other prose are allowed there. Text
// that describes a changed file is refused, because no rule would see that change.
import { listedNames, makeIsListed } from "./listings.js"
import { notePrefix } from "./notes.js"
import { maxPatchFiles, refuseManyFiles, showLine } from "./refusal.js"

const displaced = "a part of the patch is indented, quoted or coloured"
const noLines = "a changed file is named without its lines"
const otherFormat = "a part of the patch is no unified diff"

/** Each pattern is tested after the line's indentation, quoting marks and colours have been removed. */
const signsOfChange: ReadonlyArray<readonly [RegExp, string]> = [
  [/diff --(git \S+ \S|cc \S|combined \S)|@@ -\d[-\d, ]* \+\d[\d,]* @@|^\+\+\+ \S|^rename (from|to) \S+$/, displaced],
  // This message is worded as in pdks, which finds no path on such a line.
  [/^Binary files? .* (differ|has changed)$|^GIT binary patch$/, "a file block names no path in a git header"],
  [/^Only in .*: |^(Files|Symbolic links) .* differ$|^File .* while file |^Unmerged path /, noLines],
  [/^Submodule .* (\w+\.\.\.?\w+|contains \w+ content)/, noLines],
  // `diff -r a b` prints the messages above in the user's language, so this pattern looks only for the paths.
  [/ ['"]?a\/\S.* ['"]?b\/\S| [ab](\/[^:]*)? ?: \S/, noLines],
  [/^diff (-\S+ )+\S+ \S|^\*{15}( |$)|^\*\*\* \w+ File: /, otherFormat],
  [/^Content-Transfer-Encoding: *(base64|quoted-printable)/i, "the mail is encoded"],
  [/\0/, "the patch holds NUL bytes"]
]

const colours = new RegExp(String.raw`\x1b\[[\d;]*m`, "g")

const decoration = /^(?:[\s>|#\\/]|\* )+/

/**
 * Only this much of a line is examined. No line that names a file is longer, and the patterns are slow on long lines.
 */
const longestExamined = 8192

const complaintAbout = (line: string, next: string): string | undefined => {
  // The command that `diff -r` prints before a file is harmless when a unified diff follows.
  if (line.startsWith("diff ") && next.startsWith("--- ")) return undefined
  if (/^\d+(,\d+)?[acd]\d+(,\d+)?$/.test(line) && /^[<>]/.test(next)) return otherFormat
  const bare = line.replace(decoration, "")
  return signsOfChange.find(([sign]) => sign.test(bare))?.[1]
}

/**
 * The part of the text that a line is in. `git log` prints headers, an empty line and an indented message. In a mail,
 * the message ends at a `---` line. The signature, which is git's version by default, follows a `-- ` line.
 */
type Region = "open" | "logHeaders" | "logMessage" | "mailMessage" | "signature"

const regionAt = (line: string, before: Region): Region => {
  if (/^From [0-9a-f]{40,64} /.test(line) || (before === "open" && line.startsWith("Subject: "))) return "mailMessage"
  if (before === "mailMessage") return before
  if (/^commit [0-9a-f]{7,64}\b/.test(line)) return "logHeaders"
  if (before === "logHeaders") return line === "" ? "logMessage" : before
  if ((before === "logMessage" && line.startsWith("    ")) || /^Notes( \(.*\))?:$/.test(line)) return "logMessage"
  return line === "-- " ? "signature" : "open"
}

export class OuterLines {
  readonly notes: Array<string> = []
  private region: Region = "open"
  private complaint: string | undefined
  private readonly listed = new Map<string, string>()
  /**
   * These lines seem to be a mail's message. They are examined like any others unless a `---` line follows, which shows
   * that the patch really starts after them.
   */
  private unsettled: Array<readonly [line: string, next: string]> = []

  constructor(private readonly root: string | undefined) {}

  get isInMail(): boolean {
    return this.region === "mailMessage"
  }

  read(whole: string, next: string): void {
    if (whole.startsWith(notePrefix)) {
      if (this.notes.push(whole) > maxPatchFiles) refuseManyFiles()
      return
    }
    const line = whole.slice(0, longestExamined).replace(colours, "")
    const before = this.region
    if (line.startsWith("From ") && regionAt(line, "open") === "mailMessage") this.leave()
    this.region = regionAt(line, before)
    if (this.isInMail && line === "---") {
      // The message is dropped, but the header that says whether the patch is encoded must still be examined.
      this.unsettled = this.unsettled.filter(([each]) => /^Content-Transfer-Encoding:/i.test(each))
      this.leave()
    } else if (this.isInMail && this.unsettled.length < maxPatchFiles) {
      this.unsettled.push([line, next])
    } else if (this.region !== "logMessage" && !(before === "signature" && /^\d+\.\d+/.test(line))) {
      this.examine(line, next)
    }
  }

  /** Ends the current commit message or mail. The scanner calls this when a file's block starts. */
  leave(): void {
    for (const [line, next] of this.unsettled.splice(0)) this.examine(line, next)
    this.region = "open"
  }

  private examine(line: string, next: string): void {
    if (this.complaint !== undefined || line.length < 3) return
    const names = listedNames(line.replace(decoration, "").trimEnd(), this.root)
    for (const name of names ?? []) this.listed.set(name, line)
    if (this.listed.size > 2 * maxPatchFiles) refuseManyFiles()
    const cause = names === undefined ? complaintAbout(line.trimEnd(), next) : undefined
    if (cause !== undefined) this.complaint = `${cause}: ${showLine(line)}`
  }

  /**
   * Says why judging only the patch's blocks would miss a change, if it would. `paths` gives the files of the blocks.
   */
  objection(paths: () => ReadonlySet<string>, checkDeadline: () => void): string | undefined {
    this.leave()
    if (this.complaint !== undefined || this.listed.size === 0) return this.complaint
    const isListed = makeIsListed(paths())
    for (const [name, line] of this.listed) {
      checkDeadline()
      if (!isListed(name)) return `${noLines}: ${showLine(line)}`
    }
    return undefined
  }
}
