import { existsSync } from "node:fs"
import { ensure } from "../../core/fault.js"

export const configNames: ReadonlyArray<string> = [
  "polydeukes.config.yaml",
  "polydeukes.config.yml",
  "polydeukes.config.json"
]

/** Returns the name of the root's config file, if there is one. Throws a `Fault` if there are several. */
export const findConfig = (root: string): string | undefined => {
  const found = configNames.filter((name) => existsSync(`${root}/${name}`))
  ensure(found.length < 2, `ambiguous Polydeukes config in ${root} — found ${found.join(" and ")}; keep exactly one`)
  return found[0]
}
