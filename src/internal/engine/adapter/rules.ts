// The rules under `adapters.effect`, which pdks ignores. They need a parsed command or a read.
import { ensure, fail, within } from "../../core/fault.js"
import { ensureKeys, type Fields, isArray, isName, isObject, isString, isStrings } from "../../core/values.js"
import { type Form, formOfWords } from "../commands/forms.js"
import { irreversibles } from "../commands/irreversible/table.js"
import { listNames, reservedIds } from "../rules/disciplines.js"
import { type Selection, selecting } from "../secrets/selection.js"

type Kind =
  | { readonly kind: "irreversible"; readonly except: ReadonlyArray<string> }
  | { readonly kind: "forbid-run"; readonly words: string; readonly form: Form }
  | ({ readonly kind: "secret" } & Selection)

export type AdapterRule = Kind & { readonly id: string; readonly why: string; readonly blocks: boolean }

const listAt = (fields: Fields, key: string, place: string): ReadonlyArray<string> => {
  const { [key]: list = [] } = fields
  return isStrings(list) ? list : fail(`${place}.${key} must be an array of strings`)
}

const kinds: Readonly<Record<Kind["kind"], (settings: unknown, place: string) => Kind>> = {
  irreversible: (settings, place) => {
    ensure(isObject(settings), `${place} must be an object, such as {}`)
    ensureKeys(settings, ["except"], place)
    const [except, ids] = [listAt(settings, "except", place), Object.keys(irreversibles)]
    const stray = except.find((id) => !ids.includes(id))
    ensure(stray === undefined, `${place}.except names '${stray}', which is none of ${ids.join(", ")}`)
    return { kind: "irreversible", except }
  },
  "forbid-run": (words, place) => {
    ensure(isString(words), `${place} must be a string, such as 'git commit --no-verify'`)
    return { kind: "forbid-run", words, form: within(place, () => formOfWords(words)) }
  },
  secret: (settings, place) => {
    ensure(isObject(settings), `${place} must be an object, such as { files: [.env] }`)
    ensureKeys(settings, ["files", "except"], place)
    const [files, except] = [listAt(settings, "files", place), listAt(settings, "except", place)]
    ensure(files.length > 0, `${place}.files needs at least one glob`)
    return { kind: "secret", ...within(place, () => selecting(files, except)) }
  }
}

const kindNames = Object.keys(kinds) as Array<Kind["kind"]>

/** Reads them from a parsed config, and throws a `Fault` that names a mistake's place. The engine checks the rest. */
export const readAdapterRules = (config: unknown): Array<AdapterRule> => {
  if (!isObject(config) || !isObject(config.adapters) || config.adapters.effect === undefined) return []
  const { effect } = config.adapters
  ensure(isObject(effect), "adapters.effect must be an object")
  ensureKeys(effect, ["rules"], "adapters.effect")
  const { rules = [] } = effect
  ensure(isArray(rules), "adapters.effect.rules must be an array")
  const disciplines = listNames.flatMap((list) => config[list]).filter(isObject)
  const taken = new Set([...reservedIds, ...disciplines.map(({ id }) => id)])

  return rules.map((entry, index) => {
    const place = `adapters.effect.rules[${index}]`
    ensure(isObject(entry), `${place} must be an object`)
    ensureKeys(entry, ["id", "why", "enforce", ...kindNames], place)
    const { id, why = "", enforce = "block" } = entry
    ensure(isName(id), `${place}.id must be a non-empty string`)
    ensure(!taken.has(id), `${place}.id is '${id}', which another rule has`)
    taken.add(id)
    ensure(isString(why), `${place}.why must be a string`)
    ensure(enforce === "block" || enforce === "advise", `${place}.enforce must be 'block' or 'advise'`)
    const [kind, second] = kindNames.filter((name) => name in entry)
    ensure(kind !== undefined && second === undefined, `${place} needs exactly one of ${kindNames.join(", ")}`)
    const common = { id, why: why.replace(/[\r\n]+/g, " ").trim(), blocks: enforce === "block" }
    return { ...kinds[kind](entry[kind], `${place}.${kind}`), ...common }
  })
}
