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

/** A config that does not load needs nothing, since the judge will refuse it whatever the patch holds. */
export const ruleNeeds = (root: string, configLayer: string | undefined, { paths, unread }: Patch): RuleNeeds => {
  const config = attempt(() => loadConfig(root, configLayer).config)
  const rules = config instanceof Fault ? [] : config.disciplines
  const binding = rules.filter((rule) => filesBoundBy(rule).length > 0 && paths.some((path) => mayJudge(rule, path)))
  const [unmet] = unread.flatMap((path) =>
    rules.filter((rule) => mayJudge(rule, path) && readsLinesOf(rule, path)).map(({ id }) => ({ rule: id, path }))
  )
  const aboutPaths = rules.filter(({ pipelines }) =>
    [...pipelines.values()].some(({ source }) => source === "target.path")
  )
  const judgesPath = (path: string): boolean => aboutPaths.some((rule) => mayJudge(rule, path))
  return { boundFiles: [...new Set(binding.flatMap(filesBoundBy))], unmet, judgesPath }
}
