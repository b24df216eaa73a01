import type { FileVersions } from "../../core/request.js"
import type { Roots, StoredCheck } from "../format.js"
import { redactCalls } from "./calls.js"
import { redactDiff } from "./diff.js"
import { type IsSecret, placeholder, secretsOf } from "./secrets.js"

const redactFiles = (files: FileVersions, isSecret: IsSecret, roots: Roots): FileVersions =>
  Object.fromEntries(
    Object.entries(files).map(([path, text]) => [
      path,
      text !== null && isSecret(path) ? placeholder(text, roots) : text
    ])
  )

const fromBytes = (name: string): string => Buffer.from(name, "latin1").toString()

/** The history is left to the chain, which sees `redact` and handles each finished call once. */
export const redactRequest = (request: StoredCheck, redact: ReadonlyArray<string>, roots: Roots): StoredCheck => {
  const isSecret = secretsOf(redact)
  if ("input" in request) {
    return {
      ...request,
      redact,
      input: { ...request.input, toolCalls: redactCalls(request.input.toolCalls, isSecret, roots) }
    }
  }
  const files = request.files && { files: redactFiles(request.files, isSecret, roots) }
  if ("diff" in request) return { ...request, redact, diff: redactDiff(request.diff, isSecret, roots), ...files }
  const diff = redactDiff(
    Buffer.from(request.diffBase64url, "base64url").toString("latin1"),
    isSecret,
    roots,
    fromBytes
  )
  return { ...request, redact, diffBase64url: Buffer.from(diff, "latin1").toString("base64url"), ...files }
}

/** What is judged, as opposed to what went before it. */
export const proposalIn = (request: StoredCheck): unknown => {
  if ("input" in request) return request.input.toolCalls
  return "diff" in request ? request.diff : Buffer.from(request.diffBase64url, "base64url").toString()
}
