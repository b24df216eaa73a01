import canonicalize from "canonicalize"
import { createHash } from "node:crypto"
import { type CheckRequest, type Event, header } from "./format.js"
import { mapStrings, replacing } from "./roots.js"

// Canonical JSON refuses a lone surrogate. Escaping `%` too keeps different texts different.
const escaped = (text: string): string =>
  text.replace(/[%\p{Surrogate}]/gu, (char) => `%${char.charCodeAt(0).toString(16).padStart(4, "0")}`)

/** SHA-256 over the canonical JSON of a value, with `%root` for each mention of a root. */
export const digest = (json: unknown, roots: ReadonlyArray<string> = []): string => {
  const withoutRoots = replacing(roots.map(escaped), "%root")
  const portable = mapStrings(json, (text) => withoutRoots(escaped(text)), escaped)
  return createHash("sha256").update(canonicalize(portable)!).digest("hex")
}

/** Drops the one clock in an input. No verdict depends on it: an unattended judge reads no user message. */
export const withoutClocks = (request: CheckRequest): CheckRequest => {
  if (!("input" in request) || request.input.session === undefined) return request
  const { session } = request.input
  const userMessages = session.userMessages.map(({ text }) => ({ text }))
  return { ...request, input: { ...request.input, session: { ...session, userMessages } } }
}

export const firstHash: string = digest(header)

export const nextHash = (previous: string, event: Event, roots: ReadonlyArray<string>): string =>
  digest(
    { previous, entry: event.type === "check" ? { ...event, request: withoutClocks(event.request) } : event },
    roots
  )
