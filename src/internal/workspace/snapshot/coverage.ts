// What the rules have to say about a path, before any change to it. This decides what is saved and what is shown to
// the judge, and never a verdict. The paths here are ordinary text.
import { lazy } from "../../core/lazy.js"
import type { Config } from "../../engine/config/config.js"
import { claimsOf, forbidsEveryChange } from "../../engine/rules/claims.js"
import type { Discipline } from "../../engine/rules/disciplines.js"
import { parentOf } from "./paths.js"

export interface Coverage {
  /** It is a protected path, or a rule forbids every change to it. */
  readonly isReadOnly: (path: string) => boolean
  /**
   * Whether the path is read-only, or in the scope of a blocking rule. A rule that covers every file does not count.
   */
  readonly isGuarded: (path: string) => boolean
  /** A link here would be guarded, or would lie on the way to a guarded path. */
  readonly leadsToGuarded: (path: string) => boolean
  /** For each rule that would cover this path in another letter case, that spelling. */
  readonly spellingsOf: (path: string) => ReadonlyArray<string>
  /** The caller has asked for it, git tracks it, or a guarded link leads to it. */
  readonly isNamed: (path: string) => boolean
  /** The command's text shows that it will delete the path. */
  readonly isDoomed: (path: string) => boolean
  /** Whether a rule covers this path because of the name of `folder`, and would not if the folder were renamed. */
  readonly isSingledOut: (path: string, folder: string) => boolean
  /** Whether anything below `path`, which lies in `folder`, could be named or singled out. */
  readonly isWorthEntering: (path: string, folder: string) => boolean
  /** A blocking rule would read the file's text. */
  readonly isTextRead: (path: string) => boolean
}

export const rulesOf = (config: Config | undefined): Array<Discipline> =>
  config === undefined ? [] : [...config.disciplines, ...config.sessionDisciplines]

export const mayCover = ({ scope }: Discipline, path: string): boolean =>
  scope?.source !== "command" && (scope?.source !== "target.path" || scope.admits(path))

export const readsText = ({ reads }: Discipline): boolean => ["pre", "post", "state"].some((name) => reads.has(name))

const anyOtherFile = "any/other file"

const isAmong = (tops: ReadonlyArray<string>): ((path: string) => boolean) => {
  const names = new Set(tops)
  const has = (path: string): boolean => names.has(path) || (path !== "" && has(parentOf(path)))
  return has
}

export const coverageOf = (
  config: Config | undefined,
  named: ReadonlyArray<string>,
  doomed: ReadonlyArray<string> = []
): Coverage => {
  const blocking = rulesOf(config).filter(({ blocks }) => blocks)
  const scoped = blocking.filter(({ scope }) => scope?.source === "target.path")
  const entries = (config?.entries ?? []).map(({ segments }) => `/${segments.join("/")}/`)
  const protects = entries.map((entry) => (path: string) => `/${path.normalize()}/`.includes(entry))
  const readOnly = [...protects, ...scoped.filter(forbidsEveryChange).map(({ scope }) => scope!.admits)]
  const guards = [...readOnly, ...scoped.map(({ scope }) => scope!.admits).filter((admits) => !admits(anyOtherFile))]

  const isNamed = isAmong(named)
  const aboveNamed = new Set<string>()
  for (let path of named) while (path !== "") aboveNamed.add((path = parentOf(path)))
  const spelledInRules = [...entries, ...scoped.flatMap(({ scope }) => scope!.written)].join().replaceAll("\\", "")

  const isReadOnly = (path: string): boolean => readOnly.some((matches) => matches(path))
  const isGuarded = (path: string): boolean => guards.some((matches) => matches(path))
  const claims = lazy(() => config && claimsOf(config))

  return {
    isReadOnly,
    isGuarded,
    leadsToGuarded: (path) => isReadOnly(path) || isGuarded(`${path}/`) || claims()?.leadsToGuarded(path) === true,
    spellingsOf: (path) => claims()?.spellingsOf(path) ?? [],
    isNamed,
    isDoomed: isAmong(doomed),
    isSingledOut: (path, folder) => {
      const elsewhere = folder.replace(/[^/]+$/, "_") + path.slice(folder.length)
      return guards.some((matches) => matches(path) && !matches(elsewhere))
    },
    isWorthEntering: (path, folder) =>
      aboveNamed.has(path) || isNamed(path) || spelledInRules.includes(folder.slice(folder.lastIndexOf("/") + 1)),
    isTextRead: (path) => blocking.some((rule) => readsText(rule) && mayCover(rule, path))
  }
}
