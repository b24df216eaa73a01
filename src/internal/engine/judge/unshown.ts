// A patch leaves out the text of a binary file, and the unchanged text of a moved one. pdks lets such a file past
// the disciplines, so it is read a second way here. That reading can only add a block.
import { lstatSync, readFileSync } from "node:fs"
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

/** A rule that takes a side with no step asks only whether it is there, or whether it has changed. */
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

/** Where the disk holds the text that these calls leave out. It opens files, so it runs before the rules do. */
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

/** Gives the change as each rule should see it, or nothing where the rule has nothing more to judge. */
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
  let text: string | undefined
  let hasRead = false
  const readText = (): string | undefined => {
    // A few bytes can unpack to very many, so the cost is not known beforehand.
    spend(literal ? Infinity : 10 * (file?.size ?? 0))
    // As text, a file is read in one call, so the deadline cannot stop it while it is open.
    return literal ? textOfLiteral(literal) : file && unlessUnreadable(() => readFileSync(file.location, "utf8"))
  }
  return (rule) => {
    if (!rule.blocks || !admitsPath(rule, path)) return undefined
    if (!looksIntoText(rule)) return byPath
    // Text that moves within a rule's scope is nothing new to that rule.
    const isNothingNew = kind === "delete" || (source && !source.isKept && admitsPath(rule, source.path))
    if (isNothingNew) return undefined
    if (!hasRead) [text, hasRead] = [readText(), true]
    return text === undefined ? undefined : withSides("", text)
  }
}
