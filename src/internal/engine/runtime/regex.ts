import { createRequire } from "node:module"
import type rewritePattern from "regexpu-core"
import { forUnicodeFlag, needsCodePoints } from "./codePoints.js"
import { spend } from "./deadline.js"

const repeatedGroupName = /\(\?<([^=!>][^>]*)>.*\(\?<\1>/s

const native = (source: string, flags: string): RegExp | undefined => {
  try {
    return new RegExp(source, flags)
  } catch {
    // The error is dropped because the caller reports which pattern does not compile.
    return undefined
  }
}

const syntax = /\\.|\[(?:\\.|[^\]\\])*\]|\(\?([ims]*)(-[ims]*)?:|[()]/gs

const hasModifier = (source: string): boolean =>
  source.includes("(?") && [...source.matchAll(syntax)].some(([, added, removed]) => added || removed)

/** Whether some backreference must ignore case. Once modifiers are rewritten, only the `i` flag can express that. */
const hasCaselessBackreference = (source: string, flags: string): boolean => {
  const caseless = [flags.includes("i")]
  for (const [token, added = "", removed = ""] of source.matchAll(syntax)) {
    if (token === ")") caseless.pop()
    else if (token.startsWith("(")) caseless.push(added.includes("i") || (caseless.at(-1)! && !removed.includes("i")))
    else if (/^\\[1-9k]$/.test(token) && caseless.at(-1)) return true
  }
  return false
}

// `regexpu-core` is large and few patterns need it, so it is loaded on first use. The literal `require` is there
// because a bundler follows nothing else. The global `require` of `node -e` is avoided because it would look in the
// wrong folder.
const loadRewriter = (): typeof rewritePattern =>
  (typeof require === "function" && require !== globalThis.require
    ? require("regexpu-core")
    : createRequire(import.meta.url)("regexpu-core")) as typeof rewritePattern

/**
 * Loads `regexpu-core` now if a pattern in this text may need it. Call this before starting a deadline: a module whose
 * loading is stopped halfway stays broken for the life of the process.
 */
export const prepareForPatterns = (text: string): void => {
  if (/\(\?[ims-]+:/.test(text) || text.split(/\(\?<\w/, 3).length > 2) loadRewriter()
}

const lowered = (source: string, flags: string): RegExp | undefined => {
  const rewrite = loadRewriter()
  spend(1e6 * source.length)
  let newFlags = flags
  try {
    const rewritten = rewrite(source, flags, {
      modifiers: "transform",
      namedGroups: "transform",
      onNewFlags: (changed) => (newFlags = changed)
    })
    // The rewritten backreference would be case-sensitive and match too little, so the pattern is refused.
    if (!newFlags.includes("i") && hasCaselessBackreference(source, flags)) return undefined
    return native(rewritten, newFlags)
  } catch {
    // The error is dropped because the caller reports which pattern does not compile.
    return undefined
  }
}

/**
 * Compiles a pattern in ECMAScript 2025 syntax on any supported Node, so that it matches whole code points. Returns
 * `undefined` if the pattern is invalid.
 */
export const compileRegex = (written: string, caseFlag: "" | "i" = ""): RegExp | undefined => {
  const [source, flags] = needsCodePoints(written) ? [forUnicodeFlag(written), `${caseFlag}u`] : [written, caseFlag]
  // Modifiers are always rewritten. Node 24 compiles them but misses matches, such as "C" for `(?i:x|[a-c])`.
  if (hasModifier(source)) return lowered(source, flags)
  return native(source, flags) ?? (repeatedGroupName.test(source) ? lowered(source, flags) : undefined)
}

export const globally = (regex: RegExp): RegExp => new RegExp(regex, `${regex.flags}g`)
