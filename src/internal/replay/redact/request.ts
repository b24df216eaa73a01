import type { FileVersions } from "../../core/request.js"
import { redacted } from "../../engine/secrets/masker.js"
import { fromLatin1 } from "../../workspace/git/run.js"
import type { StoredCheck } from "../format.js"
import { redactCalls } from "./calls.js"
import { redactDiff } from "./diff.js"
import { type Hiding, holdsPlaceholder, placeholder, stamped, withMasks } from "./secrets.js"

const redactFiles = (files: FileVersions, hiding: Hiding): FileVersions =>
  Object.fromEntries(
    Object.entries(files).map(([path, text]) => [
      path,
      text !== null && hiding.isSecret(path) ? placeholder(text, hiding.roots) : withMasks(text, hiding)
    ])
  )

type StoredDiff = Exclude<StoredCheck, { readonly input: unknown }>

/** Returns the diff as a string. A diff that is not UTF-8 gets one character for each byte. */
export const diffIn = (request: StoredDiff): string =>
  "diff" in request ? request.diff : Buffer.from(request.diffBase64url, "base64url").toString("latin1")

/** Returns the diff without the lines of secret files. `mark` gives the text that replaces the first hidden line. */
export const withoutSecretLines = (
  request: StoredDiff,
  isSecret: Hiding["isSecret"],
  mark: (hidden: string) => string
): string => redactDiff(diffIn(request), isSecret, mark, "diff" in request ? String : fromLatin1)

/** Redacts a request, except for its earlier calls. The chain redacts those, so that each is handled only once. */
export const redactRequest = (request: StoredCheck, hiding: Hiding): StoredCheck => {
  if ("input" in request) {
    const { session, toolCalls, ...rest } = request.input
    const input = { ...request.input, ...withMasks(rest, hiding), toolCalls: redactCalls(toolCalls, hiding) }
    return {
      ...request,
      input: session?.channels
        ? { ...input, session: { ...session, channels: withMasks(session.channels, hiding) } }
        : input
    }
  }
  const files = request.files && { files: redactFiles(request.files, hiding) }
  const masked = hiding.mask(withoutSecretLines(request, hiding.isSecret, () => redacted))
  const diff = stamped(diffIn(request), masked, hiding.roots)
  return {
    ...request,
    ...("diff" in request ? { diff } : { diffBase64url: Buffer.from(diff, "latin1").toString("base64url") }),
    ...files
  }
}

/** Whether any of the text to be judged was redacted. */
export const isRedacted = (request: StoredCheck): boolean =>
  holdsPlaceholder([proposalIn(request), "files" in request && request.files])

/** Returns the part of the request that is being judged, without the earlier calls. */
export const proposalIn = (request: StoredCheck): unknown =>
  "input" in request ? request.input.toolCalls : diffIn(request)
