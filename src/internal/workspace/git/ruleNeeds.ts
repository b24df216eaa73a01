// Works out what a project's rules need, beyond the patch itself, in order to judge a patch.
import { covers } from "../../engine/rules/claims.js"
import type { Discipline } from "../../engine/rules/disciplines.js"
import { hasBinaryFile, type Patch } from "./patch.js"

interface RuleNeeds {
  /** The files that the rules read through a `file` source. */
  readonly boundFiles: ReadonlyArray<string>
  /** A rule that cannot be applied, because it reads the lines of a file that is too large to be in the patch. */
  readonly unmet: { readonly rule: string; readonly path: string } | undefined
  /** The binary files that rules must still see, for example because a rule makes them read-only. */
  readonly wantedByPath: ReadonlySet<string>
}

const readsLinesOf = (rule: Discipline, path: string): boolean =>
  ["pre", "post", "state"].some((name) => rule.reads.has(name)) || rule.boundPaths.includes(path)

const isAboutPaths = ({ mechanism, pipelines }: Discipline): boolean =>
  mechanism === "naming" ||
  [...pipelines.values()].some(({ source }) => source === "target.path" || source === "changes")

/** Whether the rule requires some text in the file. It would refuse every binary file for lacking that text. */
const demandsLinesOf = (rule: Discipline, path: string): boolean =>
  readsLinesOf(rule, path) && rule.body.relate.some(({ op }) => op !== "empty")

const isWantedByPath = (rules: ReadonlyArray<Discipline>, path: string): boolean => {
  const inScope = rules.filter((rule) => covers(rule, path))
  if (inScope.some(isAboutPaths)) return true
  // A rule about another file may look for this file in `changes`.
  return rules.some(({ reads }) => reads.has("changes")) && !inScope.some((rule) => demandsLinesOf(rule, path))
}

export const ruleNeeds = (rules: ReadonlyArray<Discipline>, patch: Patch): RuleNeeds => {
  const { paths, unread } = patch
  const binding = rules.filter((rule) => rule.boundPaths.length > 0 && paths.some((path) => covers(rule, path)))
  const [unmet] = unread.flatMap((path) =>
    rules.filter((rule) => covers(rule, path) && readsLinesOf(rule, path)).map(({ id }) => ({ rule: id, path }))
  )
  return {
    boundFiles: [...new Set(binding.flatMap((rule) => rule.boundPaths))],
    unmet,
    wantedByPath: new Set(hasBinaryFile(patch) ? paths.filter((path) => isWantedByPath(rules, path)) : [])
  }
}
