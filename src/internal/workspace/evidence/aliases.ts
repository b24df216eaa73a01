// Finds the other names under which the rules may know a file. The judge compares paths as text, so it must be shown
// each of those names.
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import { homedir } from "node:os"
import { posix } from "node:path"
import type { Unjudged } from "../../../Verdict.js"
import { configNames } from "../../engine/config/configFile.js"
import { reachesOutside } from "../../engine/judge/protection.js"
import { statsOf } from "../../engine/judge/survey.js"
import { withSpellingsOfRules } from "../../engine/rules/claims.js"
import { caseless, isAtOrBelow, placeOf } from "../../engine/runtime/paths.js"
import { lookUpLocally } from "./disk.js"
import { follow, type LookUp } from "./follow.js"
import type { Location } from "./locate.js"
import { type ProjectRules, withProjectRules } from "./project.js"
import { foldsCaseAt } from "./spelling.js"

/** A name that the rules use, and an absolute path to which that name leads. */
type Lead = readonly [name: string, target: string]

export const leadsOf = (lookUp: LookUp, root: string, name: string, path: string = name): Effect.Effect<Array<Lead>> =>
  Effect.match(follow(lookUp, root, path), {
    // A name that leads to the root, or to a folder above it, is not meant to guard the whole project.
    onSuccess: ({ hops, real }) =>
      [...hops, real].filter((target) => !isAtOrBelow(root, target)).map((target) => [name, target]),
    // A link that cannot be followed leads to no file.
    onFailure: () => []
  })

/** Lists the guarded names that lead to `path`. Pass `caseless` as `key` to compare as a case-insensitive disk does. */
export const namesLeadingTo = (
  { isGuarded, root }: ProjectRules,
  leads: ReadonlyArray<Lead>,
  path: string,
  key: (path: string) => string = String
): Array<string> => {
  const absolute = leads.length > 0 ? posix.resolve(root, path) : ""
  return leads
    .filter(([, target]) => isAtOrBelow(key(absolute), key(target)))
    .map(([name, target]) => [name, ...absolute.split("/").slice(target.split("/").length)].join("/"))
    .filter((name) => isGuarded(name) || isGuarded(`${name}/`))
}

const aliasesIn = Effect.fnUntraced(function* (
  project: ProjectRules,
  { names, real, root }: Location,
  isWrite: boolean
) {
  const { config, linksNear, spellingsOf, twinsOf } = project
  // No guarded name leads to the root itself, so a command that runs there needs no search for links.
  if (real === root && !isWrite) return [...names]
  const leads: Array<Lead> = []
  for (const link of linksNear(names)) leads.push(...(yield* leadsOf(lookUpLocally, root, link)))
  for (const { text } of config.entries.filter(reachesOutside)) {
    leads.push(...(yield* leadsOf(lookUpLocally, root, text, placeOf(text, root, homedir()))))
  }
  // A second config file stops the first from loading, so writing one counts as a change to the first.
  if (isWrite) leads.push(...configNames.map((name): Lead => [config.name, `${root}/${name}`]))

  const stats = isWrite ? statsOf(real) : undefined
  const twins = stats?.isFile() && stats.nlink > 1 ? twinsOf(stats, names) : []
  const exact = [...names, ...twins, ...names.flatMap((name) => namesLeadingTo(project, leads, name))]
  const folding = names
    .flatMap((name) => [...spellingsOf(name), ...namesLeadingTo(project, leads, name, caseless)])
    .filter((name) => !exact.includes(name))
  return folding.length > 0 && (yield* foldsCaseAt(yield* FileSystem, real)) ? [...exact, ...folding] : exact
})

/**
 * Lists every name under which a file must be judged: its own names, the guarded links that lead to it and, on a
 * case-insensitive disk, the rules' spellings of it.
 */
export const judgedNames = (
  location: Location,
  configLayer: string | undefined,
  isWrite: boolean = false
): Effect.Effect<ReadonlyArray<string>, Unjudged, FileSystem> =>
  Effect.map(
    withProjectRules(location.root, configLayer, (project) => aliasesIn(project, location, isWrite)),
    (names = [...location.names]) => [...new Set(names)]
  )

/**
 * Lists the versions of a command to judge. On a case-insensitive disk, that includes the command with its words in the
 * letter case that the rules use.
 */
export const judgedCommands = (
  command: string,
  { real, root }: Location,
  configLayer: string | undefined
): Effect.Effect<ReadonlyArray<string>, Unjudged, FileSystem> =>
  Effect.gen(function* () {
    const respelled = yield* withProjectRules(root, configLayer, (project) =>
      Effect.sync(() => withSpellingsOfRules(command, project))
    )
    const differs = respelled !== undefined && respelled !== command
    return differs && (yield* foldsCaseAt(yield* FileSystem, `${real}/.`)) ? [command, respelled] : [command]
  })
