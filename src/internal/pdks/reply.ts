// Converts between an outcome and the exit status and output of pdks.
import { isTooDeep, nestedTooDeep } from "../core/json.js"
import { type CheckOutcome, type Finding, NoAnswer } from "../core/outcome.js"
import { arrayOf, boolean, having, oneOf, text } from "../core/shape.js"
import type { Hit } from "../engine/search/search.js"
import { placedInRoot, readFault, readFindings } from "./findings.js"

/** The exit status and output of a program that stands in for pdks. */
export interface Printed {
  readonly status: number
  readonly stdout: string
  readonly stderr: string
}

/** The exit status and output of a child process. The status is `null` if a signal ended the child. */
interface ChildResult {
  readonly status: number | null
  readonly signal?: string | undefined
  readonly stdout: Uint8Array
  readonly stderr: Uint8Array
  readonly findings?: ReadonlyArray<Finding> | undefined
}

export const printCheckOutcome = (outcome: CheckOutcome): Printed => {
  if (outcome._tag === "Upheld") return { status: 0, stdout: "", stderr: outcome.advisories }
  return { status: outcome._tag === "Blocked" ? 2 : 3, stdout: "", stderr: outcome.reason }
}

const lenientUtf8 = new TextDecoder("utf-8", { ignoreBOM: true })
const strictUtf8 = new TextDecoder("utf-8", { ignoreBOM: true, fatal: true })

const ending = ({ status, signal }: ChildResult): string =>
  status === null ? `pdks was killed by ${signal ?? "a signal"}` : `pdks exited with status ${status}`

const failure = (reply: ChildResult, printed: string): NoAnswer =>
  new NoAnswer(reply.status === null ? "Signal" : "Status", printed || ending(reply))

/** The status alone decides the verdict. What was printed only describes it. */
export const readCheckOutcome = (reply: ChildResult, enforce: "advise" | "block", root: string): CheckOutcome => {
  const stderr = lenientUtf8.decode(reply.stderr)
  if (reply.status !== 0 && reply.status !== 2) return failure(reply, stderr)
  const findings =
    reply.findings ?? readFindings(stderr, reply.status === 2, enforce).map((finding) => placedInRoot(finding, root))
  if (reply.status === 0) return { _tag: "Upheld", advisories: stderr, findings }
  return readFault(stderr) ?? { _tag: "Blocked", reason: stderr || ending(reply), findings }
}

const searchOutput = having({
  results: arrayOf(
    having({
      id: text,
      conceptId: text,
      docTitle: text,
      sectionTitle: text,
      status: text,
      trust: oneOf("human-reviewed", "machine-verified", "unverified"),
      stale: boolean,
      matchPath: oneOf("and", "or", "like"),
      supersededBy: arrayOf(text)
    })
  )
})

export const readHits = (reply: ChildResult): ReadonlyArray<Hit> | NoAnswer => {
  const printed = (): string =>
    [reply.stderr, reply.stdout]
      .map((bytes) => lenientUtf8.decode(bytes))
      .filter(Boolean)
      .join("\n")
  const unreadable = (cause: string): NoAnswer =>
    new NoAnswer("InvalidOutput", `the search output is unreadable (${cause}): ${printed()}`)
  if (reply.status !== 0) return failure(reply, printed())
  let json: unknown
  try {
    json = JSON.parse(strictUtf8.decode(reply.stdout))
  } catch (error) {
    return unreadable((error as Error).message)
  }
  if (isTooDeep(json)) return nestedTooDeep("the output")
  const complaint = searchOutput(json)
  return complaint === undefined ? (json as { results: Array<Hit> }).results : unreadable(`output${complaint}`)
}
