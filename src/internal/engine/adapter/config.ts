import { attempt, Fault, within } from "../../core/fault.js"
import { isObject, isString } from "../../core/values.js"
import type { ConfigFile } from "../config/config.js"
import { type ParseConfig, parseConfig } from "../config/configFile.js"
import type { AdapterConfig } from "./projects.js"
import { readAdapterRules } from "./rules.js"

export const readAdapterConfig = ({ name, bytes }: ConfigFile, parse: ParseConfig = parseConfig): AdapterConfig => {
  const config = attempt(() => parse(name, bytes))
  if (config instanceof Fault) return { rules: config }
  const logPath = isObject(config) && isObject(config.telemetry) ? config.telemetry.logPath : undefined
  return {
    rules: attempt(() => within(`invalid config in ${name}`, () => readAdapterRules(config))),
    logPath: isString(logPath) ? logPath : undefined
  }
}
