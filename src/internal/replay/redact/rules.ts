// Lists what each of a project's rules reads. Only that can be quoted by the rule, or decide its verdict.
import { attempt, Fault } from "../../core/fault.js"
import { type Fields, isObject } from "../../core/values.js"
import { readAdapterRules } from "../../engine/adapter/rules.js"
import type { Config } from "../../engine/config/config.js"
import { type Loaded, makeConfigLoader } from "../../engine/config/configCache.js"
import { parseConfig } from "../../engine/config/configFile.js"
import type { Origin } from "../../engine/rules/sources.js"
import { printExactJson } from "../../engine/runtime/exactJson.js"
import { sha256 } from "../digest.js"

export interface RuleInfo {
  readonly id: string
  /** A hash of the rule as it is written in the config. */
  readonly hash: string
  readonly blocks: boolean
  /** The sources that the rule reads. `words` means the paths and programs in a call, which masking does not affect. */
  readonly reads: ReadonlyArray<Origin | { readonly kind: "words" }>
  /** Returns false only if the rule's scope excludes this path. */
  readonly mayCover: (path: string) => boolean
}

const rulesOf = ({ file, layer }: Loaded, config: Config): Array<RuleInfo> => {
  const [written, layered] = [file, layer].map((each) => (each ? parseConfig(each.name, each.bytes) : {}) as Fields)
  const adapterRules = readAdapterRules(written)
  const lists = [written!, layered!].flatMap(({ disciplines, sessionDisciplines }) => [disciplines, sessionDisciplines])
  const own = (written!.adapters as { effect?: Fields } | undefined)?.effect?.rules
  const entries = new Map(
    [...lists, own]
      .flat()
      .filter(isObject)
      .map((entry) => [entry.id, entry])
  )
  const ruleOf = (id: string, blocks: boolean, reads: RuleInfo["reads"]): RuleInfo => {
    const hash = sha256(`${id} ${printExactJson(entries.get(id) ?? written!.protectedPaths ?? [])}`).slice(0, 12)
    return { id, hash, blocks, reads, mayCover: () => true }
  }
  return [
    ...["self-mod", "shell-mod", "transcript-mod"].map((id) => ruleOf(id, true, [{ kind: "words" }])),
    ...adapterRules.map(({ id, blocks, kind }) => ruleOf(id, blocks, [{ kind: kind === "secret" ? "post" : "words" }])),
    ...[...config.disciplines, ...config.sessionDisciplines].map(({ id, blocks, reads, scope, sources }) => ({
      ...ruleOf(
        id,
        blocks,
        [...reads].flatMap((name) => sources.get(name) ?? [])
      ),
      mayCover: (path: string) => scope?.source !== "target.path" || scope.admits(path)
    }))
  ]
}

/** Returns the rules of a root's config and layer, or `undefined` if they do not load. */
type LoadRules = (root: string, configLayer: string | undefined) => ReadonlyArray<RuleInfo> | undefined

export const makeRuleLoader = (): LoadRules => {
  const load = makeConfigLoader()
  let last: { readonly loaded: Loaded; readonly rules: ReadonlyArray<RuleInfo> | Fault } | undefined
  return (root, configLayer) => {
    const loaded = attempt(() => load(root, configLayer))
    if (loaded instanceof Fault) return undefined
    const { config } = loaded
    if (last?.loaded !== loaded)
      last = { loaded, rules: config instanceof Fault ? config : attempt(() => rulesOf(loaded, config)) }
    return last.rules instanceof Fault ? undefined : last.rules
  }
}
