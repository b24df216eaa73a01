import { createRequire } from "node:module"
import type rewritePattern from "regexpu-core"
import { forUnicodeFlag, needsCodePoints } from "./codePoints.js"
import { spend } from "./deadline.js"

const repeatedGroupName = /\(\?<([^=!>][^>]*)>.*\(\?<\1>/s

const native = (source: string, flags: string): RegExp | undefined => {
  try {
    return new RegExp(source, flags)
  } catch {
    // The caller names the pattern that does not compile.
    return undefined
  }
}

const syntax = /\\.|\[(?:\\.|[^\]\\])*\]|\(\?([ims]*)(-[ims]*)?:|[()]/gs

const hasModifier = (source: string): boolean =>
  source.includes("(?") && [...source.matchAll(syntax)].some(([, added, removed]) => added || removed)

/** Whether a backreference ignores case. Without modifiers, only a flag on the whole pattern can say that. */
const hasCaselessBackreference = (source: string, flags: string): boolean => {
  const caseless = [flags.includes("i")]
  for (const [token, added = "", removed = ""] of source.matchAll(syntax)) {
    if (token === ")") caseless.pop()
    else if (token.startsWith("(")) caseless.push(added.includes("i") || (caseless.at(-1)! && !removed.includes("i")))
    else if (/^\\[1-9k]$/.test(token) && caseless.at(-1)) return true
  }
  return false
}

let rewriter: typeof rewritePattern | undefined

// It is large and most patterns do without it, so it loads on first use. A bundler follows only the literal `require`,
// and the global one that `node -e` provides would look in the wrong folder.
const loadRewriter = (): typeof rewritePattern =>
  (rewriter ??= (
    typeof require === "function" && require !== globalThis.require
      ? require("regexpu-core")
      : createRequire(import.meta.url)("regexpu-core")
  ) as typeof rewritePattern)

/** Loads what the patterns in this text may need. A deadline that stopped the loading would leave it broken for good. */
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
    // The rewritten pattern would match less than it should.
    if (!newFlags.includes("i") && hasCaselessBackreference(source, flags)) return undefined
    return native(rewritten, newFlags)
  } catch {
    // As above.
    return undefined
  }
}

/** Compiles ECMAScript 2025 syntax on any supported Node, to match code points. `undefined` when it is invalid. */
export const compileRegex = (written: string, caseFlag: "" | "i" = ""): RegExp | undefined => {
  const [source, flags] = needsCodePoints(written) ? [forUnicodeFlag(written), `${caseFlag}u`] : [written, caseFlag]
  // Node 24 compiles modifiers but misses matches, such as "C" for `(?i:x|[a-c])`.
  if (hasModifier(source)) return lowered(source, flags)
  return native(source, flags) ?? (repeatedGroupName.test(source) ? lowered(source, flags) : undefined)
}

export const globally = (regex: RegExp): RegExp => new RegExp(regex, `${regex.flags}g`)
