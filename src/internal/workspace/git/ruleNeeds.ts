// What a project's rules would read when they judge a patch, beyond the patch itself.
import { attempt, Fault } from "../../core/fault.js"
import { makeConfigLoader } from "../../engine/config/configCache.js"
import type { Discipline } from "../../engine/rules/disciplines.js"
import { deadlineIn, Expired } from "../../engine/runtime/deadline.js"
import { hasBinaryFile, type Patch } from "./patch.js"

export interface RuleNeeds {
  /** The files that rules bind with `{ file }`. */
  readonly boundFiles: ReadonlyArray<string>
  /** A rule that would read the lines of a file whose lines the patch lacks. */
  readonly unmet: { readonly rule: string; readonly path: string } | undefined
  /** The files that a rule must see even if they are binary, as one that makes them read-only must. */
  readonly wantedByPath: ReadonlySet<string>
}

const loadConfig = makeConfigLoader()

const mayJudge = ({ scope }: Discipline, path: string): boolean => scope?.source !== "target.path" || scope.admits(path)

const readsLinesOf = (rule: Discipline, path: string): boolean =>
  ["pre", "post", "state"].some((name) => rule.reads.has(name)) || rule.boundPaths.includes(path)

const isAboutPaths = ({ mechanism, pipelines }: Discipline): boolean =>
  mechanism === "naming" ||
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

const needsOf = (rules: ReadonlyArray<Discipline>, patch: Patch): RuleNeeds => {
  const { paths, unread } = patch
  const binding = rules.filter((rule) => rule.boundPaths.length > 0 && paths.some((path) => mayJudge(rule, path)))
  const [unmet] = unread.flatMap((path) =>
    rules.filter((rule) => mayJudge(rule, path) && readsLinesOf(rule, path)).map(({ id }) => ({ rule: id, path }))
  )
  return {
    boundFiles: [...new Set(binding.flatMap((rule) => rule.boundPaths))],
    unmet,
    wantedByPath: new Set(hasBinaryFile(patch) ? paths.filter((path) => isWantedByPath(rules, path)) : [])
  }
}

/** Nothing if time runs out, which a scope's pattern can bring about. */
export const ruleNeeds = (
  root: string,
  configLayer: string | undefined,
  patch: Patch,
  timeoutMs: number
): RuleNeeds | undefined => {
  const deadline = deadlineIn(timeoutMs)
  try {
    const config = attempt(() => loadConfig(root, configLayer, deadline).config)
    // The judge will refuse a config that does not load, whatever the patch holds.
    return deadline.bound(() => needsOf(config instanceof Fault ? [] : config.disciplines, patch))
  } catch (error) {
    if (error instanceof Expired) return undefined
    throw error
  }
}
