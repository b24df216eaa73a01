import { isDeepStrictEqual } from "node:util"
import { attempt, ensure, fail, Fault } from "../../core/fault.js"
import { type Fields, isArray, isObject, withoutBom } from "../../core/values.js"
import { readAdapterConfig } from "../adapter/config.js"
import { compileConfig, type ConfigFile } from "../config/config.js"
import { parseConfig } from "../config/configFile.js"
import { listNames } from "../rules/disciplines.js"
import { adapterList, type AnyRule, listOfRule } from "./recipes.js"
import { spliceRule, withEmptyList } from "./splice.js"

export interface AddedRule {
  /** The id that the rule has in the config. */
  readonly id: string
  /** The config's new content. It is absent if the config already has exactly this rule. */
  readonly bytes?: Buffer
}

const fieldsOf = (value: unknown): Fields => (isObject(value) ? value : {})

const entriesAt = (config: Fields, list: string): ReadonlyArray<unknown> => {
  const entries = list.split(".").reduce((value: unknown, key) => fieldsOf(value)[key], config)
  return isArray(entries) ? entries : []
}

const withValueAt = (fields: unknown, [key, ...rest]: ReadonlyArray<string>, value: unknown): unknown =>
  key === undefined ? value : { ...fieldsOf(fields), [key]: withValueAt(fieldsOf(fields)[key], rest, value) }

const ensureLoads = (file: ConfigFile): void => {
  compileConfig(file, undefined)
  const { rules } = readAdapterConfig(file)
  if (rules instanceof Fault) throw rules
}

/** Returns the config with the rule added and nothing else changed. Throws a `Fault` if the result would not load. */
const withRule = (file: ConfigFile, config: Fields, rule: AnyRule): Buffer => {
  const { name } = file
  const saved = file.bytes.toString()
  const text = withoutBom(saved)
  const list = listOfRule(rule)
  const bare = listNames.filter((each) => each !== list && config[each] === null)
  const spliced = spliceRule(bare.reduce(withEmptyList, text), rule, name.endsWith(".json"))
  const bytes = Buffer.from(saved.slice(0, saved.length - text.length) + (spliced ?? text))

  const filled = { ...config, ...Object.fromEntries(bare.map((each) => [each, []])) }
  const wanted = withValueAt(filled, list.split("."), [...entriesAt(config, list), rule])
  const reread = attempt(() => parseConfig(name, bytes))
  const loaded = attempt(() => ensureLoads({ name, bytes }))
  if (isDeepStrictEqual(reread, wanted) && !(loaded instanceof Fault)) return bytes
  // If the config was already broken, that fault is reported instead.
  ensureLoads(file)
  return fail(`cannot add to ${list} in ${name} without changing something else; use --print and paste the rule`)
}

/**
 * Adds a rule to a config. If its id is taken, a default id gets a number, and an id that the user chose is refused.
 */
export const addRule = (file: ConfigFile, rule: AnyRule, isIdChosen: boolean): AddedRule => {
  const config = fieldsOf(parseConfig(file.name, file.bytes))
  const entries = [...listNames, adapterList].flatMap((list) => entriesAt(config, list)).filter(isObject)
  for (let number = 1; ; number++) {
    const id = number === 1 ? rule.id : `${rule.id}-${number}`
    const holder = entries.find((entry) => entry.id === id)
    if (holder === undefined) return { id, bytes: withRule(file, config, { ...rule, id }) }
    ensure(!isIdChosen, `${file.name} already has a rule with the id '${id}'`)
    if (isDeepStrictEqual(holder, { ...rule, id })) {
      ensureLoads(file)
      return { id }
    }
    // A second `irreversible` rule is refused, because the first would still block whatever the second turns off.
    ensure(!("irreversible" in holder), `${file.name} already has the rule '${id}'; edit that one`)
  }
}
