import { createRequire } from "node:module"
import type rewritePattern from "regexpu-core"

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

const lowered = (source: string, flags: string): RegExp | undefined => {
  // Large, and needless for most patterns, so it loads on first use.
  const rewrite = createRequire(import.meta.url)("regexpu-core") as typeof rewritePattern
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

/** Compiles ECMAScript 2025 syntax on any supported Node; `undefined` when the pattern is invalid. */
export const compileRegex = (source: string, flags: "" | "i" = ""): RegExp | undefined => {
  // Node 24 compiles modifiers but misses matches, such as "C" for `(?i:x|[a-c])`.
  if (hasModifier(source)) return lowered(source, flags)
  return native(source, flags) ?? (repeatedGroupName.test(source) ? lowered(source, flags) : undefined)
}

export const globally = (regex: RegExp): RegExp => new RegExp(regex, `${regex.flags}g`)
