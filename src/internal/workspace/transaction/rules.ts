// The rules as they were before the action. Both engines read them from disk, so if the action has changed any of
// their files, the judge is pointed at a folder in the store that holds the earlier ones.
import { mkdirSync, rmSync, writeFileSync } from "node:fs"
import { dirname, posix } from "node:path"
import { attempt, errorCode, Fault } from "../../core/fault.js"
import { compileConfig, type Config } from "../../engine/config/config.js"
import { configNames } from "../../engine/config/configFile.js"
import { readBytes } from "../../engine/runtime/files.js"
import { isMissing } from "./disk.js"
import { shortHash } from "./pack.js"

/** The files that make up the rules, by their paths from the root. One that is absent has no bytes. */
export type RuleFiles = ReadonlyMap<string, Buffer | undefined>

export interface Rules {
  readonly files: RuleFiles
  readonly layerName: string | undefined
  /** `undefined` when there is no config, and a fault when it does not load. */
  readonly config: Config | Fault | undefined
}

const readRuleFile = (root: string, name: string): Buffer | undefined => {
  try {
    return readBytes(posix.resolve(root, name))
  } catch (error) {
    if (isMissing(error) || ["EISDIR", "ELOOP"].includes(errorCode(error) ?? "")) return undefined
    throw error
  }
}

let lastCompiled: { readonly key: string; readonly config: Config | Fault } | undefined

const configIn = (files: RuleFiles, layerName: string | undefined): Rules["config"] => {
  const [name, second] = configNames.filter((each) => files.get(each) !== undefined)
  if (name === undefined) return undefined
  if (second !== undefined) return new Fault(`both ${name} and ${second} are there`)
  const bytes = files.get(name)!
  const layerBytes = layerName === undefined ? undefined : files.get(layerName)
  if (layerName !== undefined && layerBytes === undefined) return new Fault(`there is no ${layerName}`)
  const key = [name, shortHash(bytes), layerBytes && shortHash(layerBytes)].join()
  if (lastCompiled?.key !== key) {
    const layer = layerBytes && { name: layerName!, bytes: layerBytes }
    lastCompiled = { key, config: attempt(() => compileConfig({ name, bytes }, layer)) }
  }
  return lastCompiled.config
}

export const rulesFrom = (files: RuleFiles, layerName: string | undefined): Rules => ({
  files,
  layerName,
  config: configIn(files, layerName)
})

const boundFiles = (config: Rules["config"]): Array<string> =>
  config === undefined || config instanceof Fault
    ? []
    : [...config.disciplines, ...config.sessionDisciplines].flatMap(({ sources }) =>
        [...sources.values()].flatMap((origin) => (origin.kind === "file" ? origin.path : []))
      )

export const readRules = (root: string, configLayer: string | undefined): Rules => {
  const layerName = configLayer && posix.relative(root, posix.resolve(root, configLayer))
  const files = new Map(configNames.concat(layerName ?? []).map((name) => [name, readRuleFile(root, name)]))
  const rules = rulesFrom(files, layerName)
  for (const name of boundFiles(rules.config)) files.set(name, readRuleFile(root, name))
  return rules
}

/** The same rules, reading today's versions of the files that they bind. */
export const withBoundFilesOfToday = (root: string, rules: Rules): Rules => {
  const bound = boundFiles(rules.config).filter((name) => name !== rules.layerName && !configNames.includes(name))
  const today = bound.map((name) => [name, readRuleFile(root, name)] as const)
  return { ...rules, files: new Map([...rules.files, ...today]) }
}

const areSameBytes = (a: Buffer | undefined, b: Buffer | undefined): boolean => (a && b ? a.equals(b) : a === b)

export const changedRuleFiles = (earlier: Rules, later: Rules): Array<string> =>
  [...earlier.files.keys()].filter((name) => !areSameBytes(earlier.files.get(name), later.files.get(name)))

const areOnDisk = (root: string, files: RuleFiles): boolean => {
  try {
    return [...files].every(([name, bytes]) => areSameBytes(bytes, readRuleFile(root, name)))
  } catch {
    // The action has made one unreadable.
    return false
  }
}

/** Where a judge finds these rules, if no longer in the root. The copy is made in `standIn`. */
export const standInFor = (
  root: string,
  { files, layerName }: Rules,
  standIn: string
): { readonly repoRoot: string; readonly configLayer: string | undefined } | undefined => {
  if (areOnDisk(root, files)) return undefined
  const placeOf = (name: string): string =>
    name.startsWith("../") ? ".polydeukes/layer/" + posix.basename(name) : name
  rmSync(standIn, { recursive: true, force: true })
  mkdirSync(standIn, { recursive: true, mode: 0o700 })
  for (const [name, bytes] of files) {
    if (bytes === undefined) continue
    mkdirSync(dirname(`${standIn}/${placeOf(name)}`), { recursive: true })
    writeFileSync(`${standIn}/${placeOf(name)}`, bytes)
  }
  return { repoRoot: standIn, configLayer: layerName && placeOf(layerName) }
}

export const loadedConfig = ({ config }: Rules): Config | undefined => (config instanceof Fault ? undefined : config)

/** The absolute path of the judge's telemetry. */
export const telemetryFile = (root: string, rules: Rules, given: string | undefined): string =>
  posix.resolve(
    root,
    (given ?? process.env.POLYDEUKES_TELEMETRY_PATH) || (loadedConfig(rules)?.logPath ?? ".polydeukes/roi.log")
  )
