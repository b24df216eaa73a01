// Hashes that are equal for equal values, whatever the root and the order of keys.
import { createHash } from "node:crypto"
import { fail } from "../core/fault.js"
import type { Fields } from "../core/values.js"
import { replacing } from "./roots.js"

/** Well past what a verb accepts, and well short of what would exhaust the stack. */
const deepestLevel = 1000

// Canonical JSON refuses a lone surrogate. Escaping `%` too keeps different texts different.
const escaped = (text: string): string =>
  text.includes("%") || !text.isWellFormed()
    ? text.replace(/[%\p{Surrogate}]/gu, (char) => `%${char.charCodeAt(0).toString(16).padStart(4, "0")}`)
    : text

/** An object's keys in canonical order, each with the text that goes before its value. */
type Layout = ReadonlyArray<readonly [key: string, label: string]>

const layouts = new Map<string, { readonly keys: ReadonlyArray<string>; readonly layout: Layout }>()
const mostLayouts = 256
const longestLayout = 256

// Nearly every object in a log has one of a few sets of keys, which are then sorted and quoted once.
const layoutOf = (keys: ReadonlyArray<string>): Layout => {
  const name = keys.join()
  const known = layouts.get(name)
  if (known?.keys.length === keys.length && known.keys.every((key, i) => key === keys[i])) return known.layout
  const sorted = keys.toSorted((a, b) => (escaped(a) < escaped(b) ? -1 : 1))
  const layout = sorted.map((key) => [key, `${JSON.stringify(escaped(key))}:`] as const)
  if (layouts.size === mostLayouts) layouts.clear()
  if (name.length <= longestLayout) layouts.set(name, { keys, layout })
  return layout
}

const longText = 256

/**
 * Writes canonical JSON (RFC 8785), with `%root` for each mention of a root. A library would need a rewritten copy of
 * the value first, and this runs on every guarded call.
 */
const makeCanonical = (roots: ReadonlyArray<string>): ((json: unknown) => string) => {
  const withoutRoots = replacing(roots.map(escaped), "%root")
  // A write holds its text as an argument and as a change, and the next call has it in its history.
  let lastLong = { text: "", written: '""' }

  const writeText = (text: string): string => {
    if (text === lastLong.text) return lastLong.written
    const written = JSON.stringify(withoutRoots(escaped(text)))
    if (text.length >= longText && text.length < 1_000_000) lastLong = { text, written }
    return written
  }

  const write = (value: unknown, depth: number): string => {
    if (typeof value === "string") return writeText(value)
    if (typeof value !== "object" || value === null) return JSON.stringify(value) ?? fail("it is not plain JSON")
    if (depth > deepestLevel) fail(`it is nested deeper than the limit of ${deepestLevel} levels`)
    if (typeof (value as Fields).toJSON === "function") fail("it is not plain JSON")
    let members = ""
    if (Array.isArray(value)) {
      for (const element of value) members += `${members && ","}${write(element, depth + 1)}`
      return `[${members}]`
    }
    for (const [key, label] of layoutOf(Object.keys(value))) {
      const member = (value as Fields)[key]
      if (member !== undefined) members += `${members && ","}${label}${write(member, depth + 1)}`
    }
    return `{${members}}`
  }

  return (json) => write(json, 1)
}

let latest = { roots: "", write: makeCanonical([]) }

export const canonical = (json: unknown, roots: ReadonlyArray<string>): string => {
  const key = roots.join("\0")
  if (key !== latest.roots) latest = { roots: key, write: makeCanonical(roots) }
  return latest.write(json)
}

export const sha256 = (text: string): string => createHash("sha256").update(text).digest("hex")

export const digest = (json: unknown, roots: ReadonlyArray<string> = []): string => sha256(canonical(json, roots))
