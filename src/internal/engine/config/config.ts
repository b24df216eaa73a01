import { type ParseConfig, parseConfig } from "./configFile.js"
import { ensure, within } from "../../core/fault.js"
import { readMemoryConfig } from "./memoryConfig.js"
import {
  ensureKeys,
  type Fields,
  hasText,
  inWrittenOrder,
  isArray,
  isObject,
  isString,
  isStrings,
  strayKey
} from "../../core/values.js"
import { type Disciplines, listNames, readDisciplines } from "../rules/disciplines.js"
import { type ProtectedEntry, type EntryMatcher, makeEntry, makeEntryMatcher, normaliseEntry } from "./entries.js"

export interface Config extends Disciplines {
  readonly name: string
  readonly entries: ReadonlyArray<ProtectedEntry>
  readonly entriesAt: EntryMatcher
  readonly logPath: string | undefined
  readonly witness: { readonly token: string; readonly ttlMinutes: number } | undefined
}

/** The bytes of a config or of a config layer, and the name by which messages refer to it. */
export interface ConfigFile {
  readonly name: string
  readonly bytes: Buffer
}

const readEntries = (name: string, paths: unknown = []): Array<ProtectedEntry> => {
  ensure(isStrings(paths), "protectedPaths must be an array of strings")
  const normalised = paths.map(normaliseEntry)
  ensure(!normalised.includes(""), "protectedPaths must not contain an empty string")
  return [...new Set(normalised).add(name)].map(makeEntry)
}

const checkAdapters = (adapters: unknown = {}): void => {
  ensure(
    isObject(adapters),
    "adapters must be an object map of adapter namespaces — the directory-list form was removed; move directories to protectedPaths"
  )
  for (const [name, adapter] of Object.entries(adapters))
    ensure(isObject(adapter), `adapters.${name} must be an object`)
}

const readLogPath = (telemetry: unknown = {}): string | undefined => {
  ensure(isObject(telemetry), "telemetry must be an object")
  ensureKeys(telemetry, ["logPath"], "telemetry")
  const { logPath } = telemetry
  if (logPath === undefined) return undefined
  ensure(isString(logPath), "telemetry.logPath must be a string")
  ensure(hasText(logPath), "telemetry.logPath must be a non-empty string after trimming")
  return logPath
}

const readWitness = (witness: unknown): Config["witness"] => {
  if (witness === undefined) return undefined
  ensure(isObject(witness), "witness must be an object")
  ensureKeys(witness, ["token", "ttlMinutes"], "witness")
  const { token, ttlMinutes } = witness
  ensure(hasText(token), "witness.token must be a non-empty string after trimming")
  ensure(
    typeof ttlMinutes === "number" && ttlMinutes > 0 && ttlMinutes < Infinity,
    "witness.ttlMinutes must be a finite number greater than 0"
  )
  return { token, ttlMinutes }
}

const topLevelKeys = ["$schema", "protectedPaths", "adapters", "memory", ...listNames, "telemetry", "witness"]

const readConfig = (name: string, config: unknown): Config => {
  ensure(isObject(config), "config must be a plain object")
  ensureKeys(config, topLevelKeys, "config")
  const entries = readEntries(name, config.protectedPaths)
  checkAdapters(config.adapters)
  if (config.memory !== undefined) readMemoryConfig(config.memory)
  const disciplines = readDisciplines(config)
  return {
    name,
    entries,
    entriesAt: makeEntryMatcher(entries),
    logPath: readLogPath(config.telemetry),
    witness: readWitness(config.witness),
    ...disciplines()
  }
}

/** Parses a layer and validates it on its own. */
export const readLayer = ({ name, bytes }: ConfigFile): Fields => {
  const layer = parseConfig(name, bytes)
  return within(`invalid config layer in ${name}`, () => {
    const rule = "a config layer carries only disciplines, sessionDisciplines"
    ensure(isObject(layer), `config layer must be a plain object: ${rule}`)
    const stray = strayKey(layer, ["$schema", ...listNames])
    ensure(stray === undefined, `unknown key '${stray}' in config layer: ${rule}`)
    ensure(layer.$schema === undefined || isString(layer.$schema), "$schema must be a string")
    readDisciplines(layer)()
    return layer
  })
}

/** Appends the layer's rules to the config's. A malformed list is left as it is, so that validation reports it. */
const merge = (config: unknown, layer: Fields): unknown => {
  if (!isObject(config)) return config
  const merged = Object.entries(config)
  for (const name of listNames) {
    const { [name]: list = [] } = config
    if (isArray(list)) merged.push([name, list.concat(layer[name] ?? [])])
  }
  return inWrittenOrder(merged)
}

export const compileConfig = (
  { name, bytes }: ConfigFile,
  layer: ConfigFile | undefined,
  parse: ParseConfig = parseConfig
): Config => {
  const config = parse(name, bytes)
  if (layer === undefined) return within(`invalid config in ${name}`, () => readConfig(name, config))
  const merged = merge(config, readLayer(layer))
  return within(`invalid config in ${name} with layer ${layer.name}`, () => readConfig(name, merged))
}
