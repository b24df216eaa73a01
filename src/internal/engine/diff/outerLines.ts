// The lines of a patch that belong to no file's block. Commit messages and other prose may stand there. Text that
// tells of a changed file may not, since no rule would see that change.
import { listedNames, makeIsListed } from "./listings.js"
import { maxPatchFiles, refuseManyFiles, showLine } from "./refusal.js"

const displaced = "a part of the patch is indented, quoted or coloured"
const noLines = "a changed file is named without its lines"
const otherFormat = "a part of the patch is no unified diff"

/** Each is tried on a line without its indentation, quoting marks and colours. */
const signsOfChange: ReadonlyArray<readonly [RegExp, string]> = [
  [/diff --(git \S+ \S|cc \S|combined \S)|@@ -\d[-\d, ]* \+\d[\d,]* @@|^\+\+\+ \S|^rename (from|to) \S+$/, displaced],
  // The words are those of pdks, for which such a line has no path.
  [/^Binary files? .* (differ|has changed)$|^GIT binary patch$/, "a file block names no path in a git header"],
  [/^Only in .*: |^(Files|Symbolic links) .* differ$|^File .* while file |^Unmerged path /, noLines],
  [/^Submodule .* (\w+\.\.\.?\w+|contains \w+ content)/, noLines],
  // `diff -r a b` says the same things in the user's language.
  [/ ['"]?a\/\S.* ['"]?b\/\S| [ab](\/[^:]*)? ?: \S/, noLines],
  [/^diff (-\S+ )+\S+ \S|^\*{15}( |$)|^\*\*\* \w+ File: /, otherFormat],
  [/^Content-Transfer-Encoding: *(base64|quoted-printable)/i, "the mail is encoded"],
  [/\0/, "the patch holds NUL bytes"]
]

const colours = new RegExp(String.raw`\x1b\[[\d;]*m`, "g")

const decoration = /^(?:[\s>|#\\/]|\* )+/

/** No line that names a file is longer, and the patterns would be slow on one that is. */
const longestExamined = 8192

const complaintAbout = (line: string, next: string): string | undefined => {
  // The command that `diff -r` prints before a file is harmless when a unified diff follows.
  if (line.startsWith("diff ") && next.startsWith("--- ")) return undefined
  if (/^\d+(,\d+)?[acd]\d+(,\d+)?$/.test(line) && /^[<>]/.test(next)) return otherFormat
  const bare = line.replace(decoration, "")
  return signsOfChange.find(([sign]) => sign.test(bare))?.[1]
}

/**
 * `git log` prints headers, an empty line and an indented message. A mail's message runs to its `---` line, and its
 * signature, by default git's version, follows a `-- ` line.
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
  private region: Region = "open"
  private complaint: string | undefined
  private readonly listed = new Map<string, string>()
  /** A mail's lines count as its message only once a `---` line shows that the patch comes after them. */
  private unsettled: Array<readonly [line: string, next: string]> = []

  constructor(private readonly root: string | undefined) {}

  get isInMail(): boolean {
    return this.region === "mailMessage"
  }

  read(whole: string, next: string): void {
    const line = whole.slice(0, longestExamined).replace(colours, "")
    const before = this.region
    if (line.startsWith("From ") && regionAt(line, "open") === "mailMessage") this.leave()
    this.region = regionAt(line, before)
    if (this.isInMail && line === "---") {
      // The headers still count, as they say whether the patch is encoded.
      this.unsettled = this.unsettled.filter(([each]) => /^Content-Transfer-Encoding:/i.test(each))
      this.leave()
    } else if (this.isInMail && this.unsettled.length < maxPatchFiles) {
      this.unsettled.push([line, next])
    } else if (this.region !== "logMessage" && !(before === "signature" && /^\d+\.\d+/.test(line))) {
      this.examine(line, next)
    }
  }

  /** Ends any message, as when a file's block starts. */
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

  /** Why the patch cannot be judged by its blocks alone, which name these paths. */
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
