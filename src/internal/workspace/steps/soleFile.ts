// Decides whether a write may run beside writes to other files. It may if no verdict can depend on their order.
import * as Effect from "effect/Effect"
import { lstatSync } from "node:fs"
import { posix } from "node:path"
import type * as Covenant from "../../../Covenant.js"
import { Fault } from "../../core/fault.js"
import { lazy } from "../../core/lazy.js"
import { unlessThrown } from "../../core/values.js"
import type { Configs } from "../../engine/adapter/configs.js"
import { configNames } from "../../engine/config/names.js"
import { caseless } from "../../engine/runtime/paths.js"
import { realPlace } from "../service/files.js"
import type { SoleFile } from "../service/workspace.js"
import { sharedConfigs } from "./rules.js"

const nameIfIndependent = (
  { load, projects }: Configs,
  { repoRoot, configLayer }: Covenant.Options,
  path: string
): string | undefined => {
  const [root, real] = [realPlace(repoRoot), realPlace(path)]
  const { config } = load(root, configLayer)
  // Such rules may read what another write changes: a file, or the list of finished calls.
  if (config instanceof Fault || config.sessionDisciplines.length > 0) return undefined
  if (config.disciplines.some(({ boundPaths }) => boundPaths.length > 0)) return undefined

  // A file is empty for a moment while it is written, and no other write may be judged by that text.
  const ruleFiles = [
    ...configNames.map((name) => `${root}/${name}`),
    ...[config.name, configLayer ?? []].flat().map((name) => realPlace(posix.resolve(root, name)))
  ]
  const secrets = projects(root).secrets()
  const isReadByJudge =
    ruleFiles.map(caseless).includes(caseless(real)) || secrets.isSecretFile(path) || secrets.isSource(real)
  const stats = lstatSync(path, { throwIfNoEntry: false })
  const hasOtherNames = stats !== undefined && (!stats.isFile() || stats.nlink > 1)
  return hasOtherNames || isReadByJudge ? undefined : caseless(real)
}

/** `path` is the absolute path of the only file that the call writes, if that is known before it is described. */
export const soleFileOf = (check: Covenant.Options, path: string | undefined): Effect.Effect<SoleFile> =>
  Effect.map(sharedConfigs, (configs) =>
    // A write runs alone if anything here fails, and its check then reports the fault.
    lazy(() => path && unlessThrown(() => nameIfIndependent(configs, check, path)))
  )
