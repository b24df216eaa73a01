// The rules as they were before a step. Both engines read them from disk, so if the step has changed any of their
// files, the judge is pointed at a folder in the store that holds the earlier ones.
import * as Effect from "effect/Effect"
import { mkdirSync, writeFileSync } from "node:fs"
import { dirname, posix } from "node:path"
import { attempt, errorCode, type Fault } from "../../core/fault.js"
import { type Configs, makeConfigs } from "../../engine/adapter/configs.js"
import { configRootOf } from "../../engine/commands/worktrees.js"
import { compileConfig, type Config } from "../../engine/config/config.js"
import { NoConfig } from "../../engine/config/configCache.js"
import { configNames, type ParseConfig } from "../../engine/config/configFile.js"
import { deadlineIn } from "../../engine/runtime/deadline.js"
import { readBytes } from "../../engine/runtime/files.js"
import { isMissing } from "../service/files.js"
import { shared } from "../service/workspace.js"
import { rulesOf } from "../snapshot/coverage.js"
import type { Plan } from "../store/format.js"
import { discard } from "../store/home.js"
import { searchNotesFor } from "../store/searchNotes.js"

export interface Rules {
  /** The config, its layer and the files that rules read, by their paths from the root. An absent one has no bytes. */
  readonly files: ReadonlyMap<string, Buffer | undefined>
  readonly layerName: string | undefined
  readonly config: Config | undefined
}

type Place = Pick<Plan, "root" | "configLayer">

const newConfigs = (): Configs => makeConfigs(searchNotesFor)

export const sharedConfigs: Effect.Effect<Configs> = shared(newConfigs)

const longestCompileMs = 10_000

/** The config that applies in the root now: `undefined` if there is none, and a fault if it does not load. */
export const currentConfig = ({ root, configLayer }: Place): Effect.Effect<Config | Fault | undefined> =>
  Effect.map(sharedConfigs, ({ load }) => {
    const config = attempt(() => load(configRootOf(root) ?? root, configLayer, deadlineIn(longestCompileMs)).config)
    return config instanceof NoConfig ? undefined : config
  })

const readRuleFile = (root: string, name: string): Buffer | undefined => {
  try {
    return readBytes(posix.resolve(root, name))
  } catch (error) {
    if (isMissing(error) || ["EISDIR", "ELOOP"].includes(errorCode(error) ?? "")) return undefined
    throw error
  }
}

const boundFiles = (config: Config | undefined): Array<string> => rulesOf(config).flatMap((rule) => rule.boundPaths)

export const readRules = ({ root, configLayer }: Place, config: Config | undefined): Rules => {
  const configRoot = configRootOf(root) ?? root
  const layerName = configLayer && posix.relative(root, posix.resolve(root, configLayer))
  const own = [...configNames, ...(layerName ? [layerName] : [])]
  const read = (name: string) => [name, readRuleFile(own.includes(name) ? configRoot : root, name)] as const
  return { files: new Map([...own, ...boundFiles(config)].map(read)), layerName, config }
}

/** Rebuilds the rules that another process saved. They loaded then, so a failure now is thrown. */
export const rulesFrom = (files: Rules["files"], layerName: string | undefined, parse?: ParseConfig): Rules => {
  const name = configNames.find((each) => files.get(each) !== undefined)
  const layer = layerName === undefined ? undefined : { name: layerName, bytes: files.get(layerName)! }
  return {
    files,
    layerName,
    config: name === undefined ? undefined : compileConfig({ name, bytes: files.get(name)! }, layer, parse)
  }
}

/** The files that make the rules themselves, as opposed to those that rules read. */
export const configFilesOf = ({ layerName }: Rules): Array<string> => [
  ...configNames,
  ...(layerName ? [layerName] : [])
]

/** The same rules, reading today's versions of the files that they bind. */
export const withBoundFilesOfToday = (root: string, rules: Rules): Rules => {
  const bound = boundFiles(rules.config).filter((name) => !configFilesOf(rules).includes(name))
  return {
    ...rules,
    files: new Map([...rules.files, ...bound.map((name) => [name, readRuleFile(root, name)] as const)])
  }
}

const areSameBytes = (a: Buffer | undefined, b: Buffer | undefined): boolean => (a && b ? a.equals(b) : a === b)

export const changedRuleFiles = (earlier: Rules, later: Rules): Array<string> =>
  [...earlier.files.keys()].filter((name) => !areSameBytes(earlier.files.get(name), later.files.get(name)))

const areOnDisk = (root: string, { files }: Rules): boolean => {
  try {
    return [...files].every(([name, bytes]) => areSameBytes(bytes, readRuleFile(root, name)))
  } catch {
    // The step has made one of them unreadable.
    return false
  }
}

/** The absolute path of the judge's telemetry. */
export const telemetryFile = ({ root, telemetryPath }: Plan, { config }: Rules): string =>
  posix.resolve(
    root,
    (telemetryPath ?? process.env.POLYDEUKES_TELEMETRY_PATH) || (config?.logPath ?? ".polydeukes/roi.log")
  )

interface JudgePlace {
  readonly repoRoot: string
  readonly standsFor?: string
  readonly configLayer: string | undefined
  readonly telemetryPath: string | undefined
}

/** Where a judge finds these rules. If that is no longer the root, they are copied to the folder `standIn`. */
export const placeOfRules = (plan: Plan, rules: Rules, standIn: string): JudgePlace => {
  const { root, configLayer, telemetryPath } = plan
  if (areOnDisk(root, rules)) return { repoRoot: root, configLayer, telemetryPath }
  const inStandIn = (name: string): string =>
    name.startsWith("../") ? `.polydeukes/layer/${posix.basename(name)}` : name
  discard(standIn)
  mkdirSync(standIn, { recursive: true, mode: 0o700 })
  for (const [name, bytes] of rules.files) {
    if (bytes === undefined) continue
    mkdirSync(dirname(`${standIn}/${inStandIn(name)}`), { recursive: true })
    writeFileSync(`${standIn}/${inStandIn(name)}`, bytes)
  }
  const layer = rules.layerName && inStandIn(rules.layerName)
  return { repoRoot: standIn, standsFor: root, configLayer: layer, telemetryPath: telemetryFile(plan, rules) }
}
