// What a project's rules would read when they judge a patch, beyond the patch itself.
import { attempt, Fault } from "../../core/fault.js"
import { makeConfigLoader } from "../../engine/config/configCache.js"
import type { Discipline } from "../../engine/rules/disciplines.js"
import type { Patch } from "./patch.js"

export interface RuleNeeds {
  /** The files that rules bind with `{ file }`. */
  readonly boundFiles: ReadonlyArray<string>
  /** A rule that would read the lines of a file whose lines the patch lacks. */
  readonly unmet: { readonly rule: string; readonly path: string } | undefined
  /** Whether a rule is about this path itself, as one that makes it read-only is. */
  readonly judgesPath: (path: string) => boolean
}

const loadConfig = makeConfigLoader()

const filesBoundBy = ({ sources }: Discipline): Array<string> =>
  [...sources.values()].flatMap((origin) => (origin.kind === "file" ? origin.path : []))

const mayJudge = ({ scope }: Discipline, path: string): boolean => scope?.source !== "target.path" || scope.admits(path)

const readsLinesOf = (rule: Discipline, path: string): boolean =>
  ["pre", "post", "state"].some((name) => rule.reads.has(name)) || filesBoundBy(rule).includes(path)

const isAboutPaths = ({ pipelines }: Discipline): boolean =>
  [...pipelines.values()].some(({ source }) => source === "target.path" || source === "changes")

/** Such a rule would refuse a binary file for lacking some text. */
const demandsLinesOf = (rule: Discipline, path: string): boolean =>
  readsLinesOf(rule, path) && rule.body.relate.some(({ op }) => op !== "empty")

const isWantedByPath = (rules: ReadonlyArray<Discipline>, path: string): boolean => {
  const inScope = rules.filter((rule) => mayJudge(rule, path))
  if (inScope.some(isAboutPaths)) return true
  // A rule for another file may look for this one among the changes.
  return rules.some(({ reads }) => reads.has("changes")) && !inScope.some((rule) => demandsLinesOf(rule, path))
}

/** A config that does not load needs nothing, since the judge will refuse it whatever the patch holds. */
export const ruleNeeds = (root: string, configLayer: string | undefined, { paths, unread }: Patch): RuleNeeds => {
  const config = attempt(() => loadConfig(root, configLayer).config)
  const rules = config instanceof Fault ? [] : config.disciplines
  const binding = rules.filter((rule) => filesBoundBy(rule).length > 0 && paths.some((path) => mayJudge(rule, path)))
  const [unmet] = unread.flatMap((path) =>
    rules.filter((rule) => mayJudge(rule, path) && readsLinesOf(rule, path)).map(({ id }) => ({ rule: id, path }))
  )
  const judgesPath = (path: string): boolean => isWantedByPath(rules, path)
  return { boundFiles: [...new Set(binding.flatMap(filesBoundBy))], unmet, judgesPath }
}
