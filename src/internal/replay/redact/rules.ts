// Which of a project's rules read what. A rule can quote, and be decided by, only what it reads.
import { attempt, Fault } from "../../core/fault.js"
import { makeConfigLoader } from "../../engine/config/configCache.js"
import type { Discipline } from "../../engine/rules/disciplines.js"
import type { Origin } from "../../engine/rules/sources.js"

export interface Rule {
  readonly id: string
  readonly reads: ReadonlyArray<Origin>
  /** False only if its scope rules out a change to this path. */
  readonly mayCover: (path: string) => boolean
}

const ruleOf = ({ id, reads, scope, sources }: Discipline): Rule => ({
  id,
  reads: [...reads].flatMap((name) => sources.get(name) ?? []),
  mayCover: (path) => scope?.source !== "target.path" || scope.admits(path)
})

/** The rules of a root's config and layer, or `undefined` if they do not load. */
export type LoadRules = (root: string, configLayer: string | undefined) => ReadonlyArray<Rule> | undefined

export const makeRuleLoader = (): LoadRules => {
  const load = makeConfigLoader()
  return (root, configLayer) => {
    const config = attempt(() => load(root, configLayer).config)
    return config instanceof Fault ? undefined : [...config.disciplines, ...config.sessionDisciplines].map(ruleOf)
  }
}
