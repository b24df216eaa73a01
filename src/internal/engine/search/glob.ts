import picomatch from "picomatch"
import { attempt, Fault, orFault } from "../../core/fault.js"

export interface Include {
  readonly path: RegExp
  /** The leading directories of the glob that have no wildcard. The walk starts there. */
  readonly base: ReadonlyArray<string>
  /** Whether the walk should enter this directory. `depth` is 0 for a directory directly inside the base. */
  readonly enters: (name: string, depth: number) => boolean
}

export interface DocumentGlobs {
  readonly include: ReadonlyArray<Include>
  readonly exclude: ReadonlyArray<RegExp>
}

const options: picomatch.PicomatchOptions = {
  // Without `debug` and `strictBrackets`, a malformed glob silently matches nothing.
  debug: true,
  strictBrackets: true,
  // The walk skips hidden names by itself. Globs must match them, so that an exclude works inside a hidden base.
  dot: true,
  // This makes `[!a]` a negated class.
  posix: true,
  literalBrackets: false,
  nonegate: true,
  noextglob: true,
  fastpaths: false,
  windows: false,
  flags: process.platform === "darwin" ? "is" : "s"
}

/** picomatch reads these as regular expression syntax, but `notes (old)` is an ordinary folder name. */
const escapeRegexSyntax = (pattern: string): string =>
  pattern.replace(/\\.|[()|+"]/gs, (found) => (found.length === 1 ? `\\${found}` : found))

const withoutLeadingDot = (pattern: string): string => pattern.replace(/^(?:\.\/)+(?=.)/s, "")

/** Expands alternatives that contain a slash, such as `{a,b/c}`, because their branches differ in depth. */
const branches = (pattern: string): ReadonlyArray<string> => {
  const group = /(?<!\\)\{(?=[^{}]*\/)(?=[^{}]*,)([^{}[\]\\]*)\}/.exec(pattern)
  if (group === null) return [pattern]
  const [before, after] = [pattern.slice(0, group.index), pattern.slice(group.index + group[0].length)]
  return (group[1] ?? "").split(",").flatMap((branch) => branches(before + branch + after))
}

export const compileGlob = (pattern: string): RegExp =>
  orFault(`invalid glob ${pattern}: `, () => {
    // The braces are expanded first, because inside them picomatch does not let `**/` match zero directories.
    const sources = branches(withoutLeadingDot(pattern))
      .filter((branch) => branch !== "")
      .map((branch) => picomatch.makeRe(escapeRegexSyntax(branch), options).source)
    return new RegExp(sources.join("|"), options.flags)
  })

const directoryFilter = (pattern: string): Include["enters"] => {
  const steps: Array<RegExp> = []
  for (const segment of pattern.split("/")) {
    // A segment that is not a valid glob by itself is part of a group, which may span any number of directories.
    const step = segment.includes("**") ? undefined : attempt(() => compileGlob(segment))
    if (step === undefined || step instanceof Fault) return (name, depth) => steps[depth]?.test(name) ?? true
    steps.push(step)
  }
  const directories = steps.slice(0, -1)
  return (name, depth) => directories[depth]?.test(name) ?? false
}

export const compileInclude = (pattern: string): Include => {
  const path = compileGlob(pattern)
  const segments = withoutLeadingDot(pattern).split("/")
  const baseLength = segments.findIndex((segment, i) => i === segments.length - 1 || /[*?[{\\]/.test(segment))
  const filters = branches(segments.slice(baseLength).join("/")).map(directoryFilter)
  return {
    path,
    base: segments.slice(0, baseLength),
    enters: (name, depth) => filters.some((enters) => enters(name, depth))
  }
}
