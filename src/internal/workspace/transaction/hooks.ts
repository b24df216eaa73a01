// `core.hooksPath` swaps every hook at once, so a change to it is judged as a change to the hooks.
import { readdirSync } from "node:fs"
import { posix } from "node:path"
import type { Coverage } from "./coverage.js"
import type { Area } from "./differences.js"
import { bytePath, onDisk, parentOf, readablePath, readPlainFile, statOf, unlessMissing } from "./disk.js"
import { type Edit, editBetween, judgedText } from "./edit.js"
import type { Checkpoint } from "./checkpoint.js"
import { askGit } from "./repositories.js"

const hooksPathLine = /^[ \t]*hookspath[ \t]*=.*\n?/gim

export const withoutHooksPath = (settings: string): string => settings.replace(hooksPathLine, "")

/** The edits that stand for a change to git's settings file, from `pre` to `post`. */
export const hooksPathEdits = async (
  { plan, repositories }: Checkpoint,
  area: Area,
  [pre = "", post = ""]: readonly [pre: string | undefined, post: string | undefined],
  coverage: Coverage
): Promise<Array<Edit>> => {
  if (!/hookspath/i.test(pre + post)) return []
  const gitFolder = readablePath(area.folder)
  const known = repositories.find(([place]) => [place.sharedFolder, place.gitFolder].includes(gitFolder))
  const place = known?.[0] ?? { top: parentOf(gitFolder), gitFolder, sharedFolder: gitFolder }
  const folderBy = async (settings: string): Promise<string> => {
    const named = await askGit(place, ["config", "--file", "-", "--path", "--get", "core.hooksPath"], settings)
    const path = named.length === 0 ? `${place.sharedFolder}/hooks` : named.toString().trimEnd()
    return bytePath(posix.resolve(place.top, path))
  }
  const [before, after] = [await folderBy(pre), await folderBy(post)]
  if (before === after) return []

  const hooks = `${area.shownAs}/hooks/`
  const disabled = [hooks, `${posix.relative(bytePath(plan.root), before)}/`].filter(
    (path) => !path.startsWith("../") && coverage.isGuarded(path)
  )
  const edits = [...new Set(disabled)].map((path) => editBetween(readablePath(path), "", ""))
  for (const name of unlessMissing(() => readdirSync(onDisk(after), "latin1")) ?? []) {
    const stats = statOf(`${after}/${name}`)
    // No hook has a dot in its name.
    if (name.includes(".") || stats === undefined || stats.isDirectory()) continue
    const isRead = stats.isFile() && stats.size <= plan.maxFileBytes
    const text = judgedText(isRead ? await readPlainFile(`${after}/${name}`, stats.size) : undefined)
    edits.push(editBetween(readablePath(hooks + name), undefined, text))
  }
  return edits.map((edit) => ({ ...edit, identity: after }))
}
