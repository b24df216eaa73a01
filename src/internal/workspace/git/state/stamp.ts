// Most commands leave git alone, and asking git takes several processes. So it is asked only if its files have changed.
import * as Effect from "effect/Effect"
import { readdirSync } from "node:fs"
import type { Unjudged } from "../../../../Verdict.js"
import { unlessThrown } from "../../../core/values.js"
import { textOfFile } from "../../service/files.js"
import { bytePath, fsPath, statOf } from "../../snapshot/paths.js"
import { isRecent } from "../../snapshot/tree.js"
import type { GitState, RepositoryPlace, StoredRepository } from "../../store/format.js"
import { shortHash } from "../../store/pack.js"
import { filesInRepository, filesOutsideRepository } from "../configFiles.js"
import type { Git } from "../run.js"
import { readGitState, readSettings } from "./read.js"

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

/** Changes whenever the settings may have. There is none if they include a file, since only git knows which it reads. */
const stampOfSettings = (place: RepositoryPlace): string | undefined => {
  // The file `commondir` tells git in which folder the repository's settings are.
  const files = [`${place.gitFolder}/commondir`, ...filesInRepository(place), ...filesOutsideRepository()]
  const variables = Object.entries(process.env).filter(([name]) => name.startsWith("GIT_CONFIG_"))
  const sources = [...files.map((file) => [file, textOfFile(file)] as const), ...variables]
  return sources.some(([, text = ""]) => /\binclude(if)?\b/i.test(text))
    ? undefined
    : shortHash(JSON.stringify(sources))
}

export interface StampedSettings {
  readonly settings: GitState["settings"]
  readonly settingsStamp: string | undefined
}

export const currentSettings = (
  git: Git,
  place: RepositoryPlace,
  earlier: StoredRepository | undefined
): Effect.Effect<StampedSettings, Unjudged> =>
  Effect.suspend(() => {
    const settingsStamp = unlessThrown(() => stampOfSettings(place))
    const isSame = settingsStamp !== undefined && settingsStamp === earlier?.settingsStamp
    const settings = isSame ? Effect.succeed(earlier.state.settings) : readSettings(git, place)
    return Effect.map(settings, (settings) => ({ settings, settingsStamp }))
  })

/** The state of a repository. Pass `known` if the settings have just been read. */
export const readRepository = (
  git: Git,
  place: RepositoryPlace,
  baseName: string | undefined,
  earlier: StoredRepository | undefined,
  known?: StampedSettings
): Effect.Effect<StoredRepository, Unjudged> =>
  Effect.gen(function* () {
    const stamp = unlessThrown(() => stampOfState(place, baseName))
    const { settings, settingsStamp } = known ?? (yield* currentSettings(git, place, earlier))
    const isSame = stamp !== undefined && stamp === earlier?.stamp
    const state = isSame ? { ...earlier.state, settings } : yield* readGitState(git, place, baseName, settings)
    return { place, state, stamp, settingsStamp }
  })
