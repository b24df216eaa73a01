// If files were only added or removed, `git diff --no-index v1 v2` prints an ordinary patch whose paths start with
// `v1/` and `v2/`. That looks exactly like a patch that really adds or removes those folders. Such a patch is therefore
// judged both with and without the folders, and must pass both times.
import { existsSync } from "node:fs"
import type { OtherReading } from "../judge/input.js"
import type { PatchCall } from "./blocks.js"
import { startsInRoot, underPrefix } from "./prefixes.js"

const deepestFolder = 64

const kindOf = ({ unshown, fileChange }: PatchCall): string | undefined => (unshown ?? fileChange)?.kind

/**
 * Guesses which folder was compared. It must contain all these files, must not exist in the root, and must have an
 * entry whose name also exists in the root. Returns "" if there is no such folder.
 */
const comparedFolder = (names: ReadonlyArray<string>, root: string, checkDeadline: () => void): string => {
  const [first = ""] = names
  // `a` and `b` are the usual names for the compared copies, so they count even if they exist in the root.
  if (startsInRoot(first, root) && !/^[ab]\//.test(first)) return ""
  let folder = ""
  for (const segment of first.split("/").slice(0, -1).slice(0, deepestFolder)) {
    folder += `${segment}/`
    if (!names.every((name) => name.startsWith(folder))) break
    for (const child of new Set(names.map((name) => name.slice(folder.length).split("/", 1)[0]))) {
      checkDeadline()
      if (existsSync(`${root}/${child}`)) return folder
    }
  }
  return ""
}

const outOf = (folder: string, { args, fileChange, unshown, ...call }: PatchCall): PatchCall => {
  const path = args.file_path.slice(folder.length)
  return {
    ...call,
    args: { file_path: path },
    fileChange: fileChange && { ...fileChange, path },
    ...(unshown && { unshown: { ...unshown, path } })
  }
}

/** Returns the calls with the compared folders removed from their paths, or `undefined` if no folder seems compared. */
export const withoutComparedFolders = (
  calls: ReadonlyArray<PatchCall>,
  root: string,
  checkDeadline: () => void
): OtherReading | undefined => {
  // A modified file names both compared folders in its header, and prefixes.ts already refuses that.
  if (calls.some((call) => kindOf(call) === "modify")) return undefined
  const folderOf = (kind: string): string => {
    const names = calls.filter((call) => kindOf(call) === kind).map(({ args }) => args.file_path)
    return comparedFolder(names, root, checkDeadline)
  }
  const [before, after] = [folderOf("delete"), folderOf("create")]
  const toolCalls = calls.map((call) => {
    const moved = outOf(kindOf(call) === "delete" ? before : after, call)
    const source = moved.unshown?.source
    if (!source?.path.startsWith(before)) return moved
    return { ...moved, unshown: { ...moved.unshown!, source: { ...source, path: source.path.slice(before.length) } } }
  })
  const doubted = calls.findIndex(({ args }, i) => args.file_path !== toolCalls[i]!.args.file_path)
  if (doubted < 0) return undefined
  return { toolCalls, doubt: underPrefix(calls[doubted]!.args.file_path, toolCalls[doubted]!.args.file_path) }
}
