import { orFault, within } from "../../core/fault.js"
import { parseYaml } from "./yaml.js"

export { configNames, findConfig } from "./names.js"

// Invalid UTF-8 is refused, because a protected path with a replaced character would silently protect nothing.
const utf8 = new TextDecoder("utf-8", { fatal: true })

export const parseConfig = (name: string, bytes: Uint8Array): unknown =>
  within(`failed to parse ${name}`, () => {
    const text = orFault("save it as UTF-8: ", () => utf8.decode(bytes))
    return parseYaml(text, { isMeantAsJson: name.endsWith(".json"), keepsIntegersExact: true })
  })

export type ParseConfig = typeof parseConfig

/** Several readers want the same config in turn, and in a new process one parse takes longer than a whole check. */
export const rememberingParser = (): ParseConfig => {
  let last: { readonly name: string; readonly bytes: Uint8Array; readonly parsed: unknown } | undefined
  return (name, bytes) => {
    const isKnown = last?.name === name && Buffer.compare(last.bytes, bytes) === 0
    if (!isKnown) last = { name, bytes, parsed: parseConfig(name, bytes) }
    return last!.parsed
  }
}
