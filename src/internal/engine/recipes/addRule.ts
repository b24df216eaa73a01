import { isDeepStrictEqual } from "node:util"
import { attempt, ensure, fail, Fault } from "../../core/fault.js"
import { type Fields, isArray, isObject, withoutBom } from "../../core/values.js"
import { compileConfig, type ConfigFile } from "../config/config.js"
import { parseConfig } from "../config/configFile.js"
import { listNames } from "../rules/disciplines.js"
import { listOfRule, type Rule } from "./recipes.js"
import { spliceRule } from "./splice.js"

export interface Addition {
  /** The id that the rule has in the config. */
  readonly id: string
  /** The config's new content; absent if it already has this very rule. */
  readonly bytes?: Buffer
}

const entriesOf = (list: unknown): ReadonlyArray<unknown> => (isArray(list) ? list : [])

/** The config with the rule in its list, and all else as it was. It throws a `Fault` unless the result loads. */
const withRule = (file: ConfigFile, config: Fields, rule: Rule): Buffer => {
  const { name } = file
  const saved = file.bytes.toString()
  const text = withoutBom(saved)
  const spliced = spliceRule(text, rule, name.endsWith(".json"))
  const bytes = Buffer.from(saved.slice(0, saved.length - text.length) + (spliced ?? text))

  const list = listOfRule(rule)
  const wanted = { ...config, [list]: [...entriesOf(config[list]), rule] }
  const reread = attempt(() => parseConfig(name, bytes))
  const loaded = attempt(() => compileConfig({ name, bytes }, undefined))
  if (isDeepStrictEqual(reread, wanted) && !(loaded instanceof Fault)) return bytes
  // A fault that the config had before is the one to report.
  compileConfig(file, undefined)
  return fail(`cannot add to ${list} in ${name} without changing something else; use --print and paste the rule`)
}

/** An id that the user chose must be free. A default one that another rule has taken gets a number. */
export const addRule = (file: ConfigFile, rule: Rule, isIdChosen: boolean): Addition => {
  const parsed = parseConfig(file.name, file.bytes)
  const config = isObject(parsed) ? parsed : {}
  const entries = listNames.flatMap((list) => entriesOf(config[list])).filter(isObject)
  for (let number = 1; ; number++) {
    const id = number === 1 ? rule.id : `${rule.id}-${number}`
    const holder = entries.find((entry) => entry.id === id)
    if (holder === undefined) return { id, bytes: withRule(file, config, { ...rule, id }) }
    ensure(!isIdChosen, `${file.name} already has a rule with the id '${id}'`)
    if (isDeepStrictEqual(holder, { ...rule, id })) {
      compileConfig(file, undefined)
      return { id }
    }
  }
}
