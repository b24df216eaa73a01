// A patch leaves out the text of a binary file, and the unchanged text of a moved file. pdks therefore lets such a file
// past the disciplines. This engine judges the file a second time, with its real text where that can be found. The
// second judgment can add a block, but never remove one.
import { lstatSync, readFileSync } from "node:fs"
import { lazy } from "../../core/lazy.js"
import { maxBytes } from "../../core/limits.js"
import type { FileChange } from "../../core/request.js"
import { textOfLiteral } from "../diff/binaryText.js"
import type { Discipline } from "../rules/disciplines.js"
import { spend } from "../runtime/deadline.js"
import { startsAsBinary, unlessUnreadable } from "../runtime/files.js"
import { relativise } from "../runtime/paths.js"
import type { Run } from "../runtime/run.js"
import type { ProposedCall, Unshown } from "./input.js"

const isText = (source: string | undefined): boolean => source === "pre" || source === "post" || source === "state"

/**
 * Whether the rule examines the file's text. A rule that reads `pre` or `post` without any step asks only whether the
 * file exists or has changed.
 */
const looksIntoText = ({ scope, pipelines }: Discipline): boolean =>
  isText(scope?.source) || [...pipelines.values()].some(({ source, hasSteps }) => isText(source) && hasSteps)

const admitsPath = ({ scope }: Discipline, path: string): boolean =>
  scope?.source !== "target.path" || scope.admits(path)

interface TextFile {
  readonly location: string
  readonly size: number
}

const textFileAt = (root: string, path: string): TextFile | undefined =>
  unlessUnreadable(() => {
    const inRoot = relativise(root, path)
    if (inRoot === undefined) return undefined
    const location = `${root}/${inRoot}`
    const stats = lstatSync(location, { throwIfNoEntry: false })
    const isReadable = stats !== undefined && stats.isFile() && stats.size <= maxBytes && !startsAsBinary(location)
    return isReadable ? { location, size: stats.size } : undefined
  })

/**
 * Finds the files on disk that hold the text which these calls leave out. It must run before the rules, because the
 * deadline may stop the rules at any point and would leave a file open.
 */
export const findUnshownTexts = (
  calls: ReadonlyArray<ProposedCall>,
  rules: ReadonlyArray<Discipline>,
  { root, deadline }: Run
): ReadonlyMap<Unshown, TextFile | undefined> => {
  const unshown = calls.flatMap((call) => call.unshown ?? [])
  const isWanted = unshown.length > 0 && rules.some((rule) => rule.blocks && looksIntoText(rule))
  return new Map(
    (isWanted ? unshown : []).map((each) => {
      deadline.check()
      // Until the patch is applied, a moved file is still in its old place.
      return [each, textFileAt(root, each.path) ?? (each.source && textFileAt(root, each.source.path))]
    })
  )
}

/**
 * Returns a function that gives the change as a rule should see it the second time. The function returns `undefined` if
 * the rule has nothing more to judge.
 */
export const secondReading = (
  { kind, path, source, literal }: Unshown,
  file: TextFile | undefined
): ((rule: Discipline) => FileChange | undefined) => {
  const withSides = (pre: string, post: string): FileChange => ({
    kind,
    path,
    ...(kind !== "create" && { pre }),
    ...(kind !== "delete" && { post })
  })
  const byPath = withSides("(old content)", "(new content)")
  const readText = lazy((): string | undefined => {
    // A few compressed bytes can unpack to very many, so the cost is unknown and the work needs a watchdog.
    spend(literal ? Infinity : 10 * (file?.size ?? 0))
    // With an encoding, Node reads the file in one native call, so the deadline cannot stop it while the file is open.
    return literal ? textOfLiteral(literal) : file && unlessUnreadable(() => readFileSync(file.location, "utf8"))
  })
  return (rule) => {
    if (!rule.blocks || !admitsPath(rule, path)) return undefined
    if (!looksIntoText(rule)) return byPath
    // Text that moves within a rule's scope is nothing new to that rule.
    const isNothingNew = kind === "delete" || (source && !source.isKept && admitsPath(rule, source.path))
    if (isNothingNew) return undefined
    const text = readText()
    return text === undefined ? undefined : withSides("", text)
  }
}
