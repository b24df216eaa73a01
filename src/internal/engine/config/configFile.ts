import { existsSync } from "node:fs"
import { ensure, orFault, within } from "../../core/fault.js"
import { parseYaml } from "./yaml.js"

export const configNames: ReadonlyArray<string> = [
  "polydeukes.config.yaml",
  "polydeukes.config.yml",
  "polydeukes.config.json"
]

/** The name of the root's one config file, if it has any. */
export const findConfig = (root: string): string | undefined => {
  const found = configNames.filter((name) => existsSync(`${root}/${name}`))
  ensure(found.length < 2, `ambiguous Polydeukes config in ${root} — found ${found.join(" and ")}; keep exactly one`)
  return found[0]
}

// Strict, because a protected path with a replaced character would silently protect nothing.
const utf8 = new TextDecoder("utf-8", { fatal: true })

export const parseConfig = (name: string, bytes: Uint8Array): unknown =>
  within(`failed to parse ${name}`, () => {
    const text = orFault("save it as UTF-8: ", () => utf8.decode(bytes))
    return parseYaml(text, { isMeantAsJson: name.endsWith(".json"), keepsIntegersExact: true })
  })
