// Hashes JSON values. Equal values get equal hashes, whatever the order of their keys and the project's root.
import { createHash } from "node:crypto"
import { fail } from "../core/fault.js"
import type { Fields } from "../core/values.js"
import { replacing } from "./roots.js"

/** This is much deeper than a verb accepts, and much shallower than what would overflow the stack. */
const deepestLevel = 1000

// Canonical JSON allows no lone surrogate, so those are escaped. `%` is escaped too, so that no two texts collide.
const escaped = (text: string): string =>
  text.includes("%") || !text.isWellFormed()
    ? text.replace(/[%\p{Surrogate}]/gu, (char) => `%${char.charCodeAt(0).toString(16).padStart(4, "0")}`)
    : text

const inCanonicalOrder = (a: string, b: string): number => (escaped(a) < escaped(b) ? -1 : 1)

/**
 * Writes canonical JSON (RFC 8785), with `%root` for each mention of a root. A library would first need a rewritten
 * copy of the value, which costs too much for something that runs on every guarded call.
 */
export const canonical = (json: unknown, roots: ReadonlyArray<string>): string => {
  const withoutRoots = replacing(roots.map(escaped), "%root")
  const write = (value: unknown, depth: number): string => {
    if (typeof value === "string") return JSON.stringify(withoutRoots(escaped(value)))
    if (typeof value !== "object" || value === null) return JSON.stringify(value) ?? fail("it is not plain JSON")
    if (depth > deepestLevel) fail(`it is nested deeper than the limit of ${deepestLevel} levels`)
    if (typeof (value as Fields).toJSON === "function") fail("it is not plain JSON")
    let members = ""
    if (Array.isArray(value)) {
      for (const element of value) members += `${members && ","}${write(element, depth + 1)}`
      return `[${members}]`
    }
    for (const key of Object.keys(value).sort(inCanonicalOrder)) {
      const member = (value as Fields)[key]
      if (member !== undefined)
        members += `${members && ","}${JSON.stringify(escaped(key))}:${write(member, depth + 1)}`
    }
    return `{${members}}`
  }
  return write(json, 1)
}

export const sha256 = (text: string): string => createHash("sha256").update(text).digest("hex")

export const digest = (json: unknown, roots: ReadonlyArray<string> = []): string => sha256(canonical(json, roots))
