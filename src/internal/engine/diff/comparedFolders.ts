// Where files only come and go, `git diff --no-index v1 v2` prints what a repository would, with `v1/` and `v2/` in
// the paths. The text cannot tell that from a folder that is really added or removed, so it must pass in both readings.
import { existsSync } from "node:fs"
import type { OtherReading } from "../judge/input.js"
import type { PatchCall } from "./blocks.js"
import { startsInRoot, underPrefix } from "./prefixes.js"

const deepestFolder = 64

const kindOf = ({ unshown, fileChange }: PatchCall): string | undefined => (unshown ?? fileChange)?.kind

/** The folder that holds all these files, is not in the root, and has something of the root's in it. */
const comparedFolder = (names: ReadonlyArray<string>, root: string, checkDeadline: () => void): string => {
  const [first = ""] = names
  // These two are the usual names for copies, and may have been made in the root itself.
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

/** The same calls without the folders that seem to have been compared, if there are any. */
export const withoutComparedFolders = (
  calls: ReadonlyArray<PatchCall>,
  root: string,
  checkDeadline: () => void
): OtherReading | undefined => {
  // A changed file has both names in its header, where their difference is refused.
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
