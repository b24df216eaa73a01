// A setting or a hook can make even `git diff` or `git status` run a program. This file looks for one without running git.
import { existsSync } from "node:fs"
import { outerSettings, ownSettings, pathsIn } from "./configFiles.js"
import { repositoryAround } from "./state/place.js"

export const gitMayRunPrograms = (folder: string): boolean => {
  // A folder with a `HEAD` may be a bare repository, whose settings are not looked for.
  if (existsSync(`${folder}/HEAD`)) return true
  const place = repositoryAround(folder)
  const own = place ? ownSettings(place) : ""
  const all = `${own}\n${outerSettings()}`
  const hookFolders = place ? [`${place.sharedFolder}/hooks`, ...pathsIn(all, "hooksPath", place.top)] : []
  return (
    hookFolders.some((hooks) => existsSync(`${hooks}/post-index-change`)) ||
    /\b(external|textconv|command)\s*=|\bfsmonitor\s*=\s*(?!true|false)\S/i.test(all) ||
    /\[(filter|include)|\bpager\b/i.test(own)
  )
}
