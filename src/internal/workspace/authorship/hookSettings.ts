// A setting can swap, add or turn off git's hooks, so a change to such a setting is judged as a change to the hooks.
import { homedir } from "node:os"
import { posix } from "node:path"
import { fromLatin1 } from "../git/run.js"
import { settingValues } from "../git/state/read.js"
import type { Coverage } from "../snapshot/coverage.js"
import { bytePath, joined } from "../snapshot/paths.js"
import type { GitState, RepositoryPlace } from "../store/format.js"
import { namesIn } from "../store/home.js"
import { type Edit, editOf, sideWithText } from "./edit.js"

/** The keys that an undo sets back when such a change is refused. */
export const hookKeys: RegExp = /^(core\.hookspath$|hook\.|include)/

/** A setting that names a file or folder, as an absolute path. */
export const pathSetting = (settings: GitState["settings"], key: RegExp, top: string): string | undefined => {
  const value = settingValues(settings, key).at(-1)
  return value ? posix.resolve(top, fromLatin1(value).replace(/^~(?=\/|$)/, homedir())) : undefined
}

export const hooksFolderOf = (place: RepositoryPlace, settings: GitState["settings"]): string =>
  pathSetting(settings, /^core\.hookspath$/, place.top) ?? `${place.sharedFolder}/hooks`

const hooksInForce = (place: RepositoryPlace, settings: GitState["settings"]): string => {
  const declared = settings
    .map((setting) => setting.split("\0").slice(1).join("="))
    .filter((each) => each.startsWith("hook."))
  return [hooksFolderOf(place, settings), ...declared].join("\n")
}

/** `shownAs` is the name of the git folder in the root. There is an edit only if a rule makes the hooks read-only. */
export const hookSettingEdits = (
  { root, place, shownAs }: { readonly root: string; readonly place: RepositoryPlace; readonly shownAs: string },
  [before, after]: readonly [GitState["settings"], GitState["settings"]],
  coverage: Coverage
): Array<Edit> => {
  const [earlier, later] = [hooksInForce(place, before), hooksInForce(place, after)]
  if (earlier === later) return []
  const folder = hooksFolderOf(place, before)
  const [usual, inRoot] = [joined(shownAs, "hooks"), bytePath(posix.relative(root, folder))]
  const hooks = namesIn(folder).filter((name) => !name.includes("."))
  return [...new Set([usual, inRoot])]
    .flatMap((path) =>
      path.startsWith("../") ? [] : [`${path}/`, ...hooks.map((name) => `${path}/${bytePath(name)}`)]
    )
    .map((path) => editOf("setting", path, sideWithText(earlier, earlier), sideWithText(later, later)))
    .filter(({ path }) => coverage.isReadOnly(path))
    .slice(0, 1)
}
