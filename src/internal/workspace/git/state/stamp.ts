// Most commands leave git alone, and asking git takes several processes. So it is asked only if its folder has changed.
import * as Effect from "effect/Effect"
import { readdirSync } from "node:fs"
import type { Unjudged } from "../../../../Verdict.js"
import { unlessThrown } from "../../../core/values.js"
import { bytePath, fsPath, statOf } from "../../snapshot/paths.js"
import { isRecent } from "../../snapshot/tree.js"
import type { GitState, RepositoryPlace, StoredRepository } from "../../store/format.js"
import { shortHash } from "../../store/pack.js"
import type { Git } from "../run.js"
import { readGitState } from "./read.js"

/** Besides the files at the top of a git folder, only these hold a part of its state. */
const stateFolders = new Set(["refs", "reftable", "logs", "worktrees", "rebase-merge", "rebase-apply"])

/** Past this many files, git answers sooner. */
const mostFiles = 2000

/** Changes whenever the state may have. There is none while a file is too new for its times to be trusted. */
const stampOfState = ({ gitFolder, sharedFolder }: RepositoryPlace, baseName: string | undefined) => {
  const tops = [...new Set([gitFolder, sharedFolder])].map(bytePath)
  const [folders, rows] = [[...tops], [baseName]]
  for (const folder of folders) {
    for (const name of readdirSync(fsPath(folder), "latin1")) {
      const stats = statOf(`${folder}/${name}`)
      if (stats?.isDirectory()) {
        if (!tops.includes(folder) || stateFolders.has(name)) folders.push(`${folder}/${name}`)
      } else if (!stats?.isFile() || isRecent(stats) || rows.length > mostFiles) return undefined
      else rows.push(`${folder}/${name} ${stats.ino} ${stats.size} ${stats.ctimeMs}`)
    }
  }
  return shortHash(JSON.stringify([folders, rows]))
}

/** The state of a repository. The settings are always read, since some of their files lie elsewhere. */
export const readRepository = (
  git: Git,
  place: RepositoryPlace,
  baseName: string | undefined,
  settings: Effect.Effect<GitState["settings"], Unjudged>,
  earlier: StoredRepository | undefined
): Effect.Effect<StoredRepository, Unjudged> =>
  Effect.suspend(() => {
    const stamp = unlessThrown(() => stampOfState(place, baseName))
    const state =
      stamp !== undefined && stamp === earlier?.stamp
        ? Effect.map(settings, (settings) => ({ ...earlier.state, settings }))
        : readGitState(git, place, baseName, settings)
    return Effect.map(state, (state) => ({ place, state, stamp }))
  })
