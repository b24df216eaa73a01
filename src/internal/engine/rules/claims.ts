// Works out which paths a config's rules apply to. The answers decide which changes are shown to the judge. They never
// decide a verdict.
import type { Config } from "../config/config.js"
import { deadlineIn } from "../runtime/deadline.js"
import { caseless } from "../runtime/paths.js"
import type { Discipline } from "./disciplines.js"

/** These matches run outside any check and its deadline, so a runaway pattern needs a time limit of its own. */
const longestMatchMs = 1000

/** Whether the rule would judge a change to this path. Throws `Expired` if the rule's pattern takes too long. */
export const covers = ({ scope }: Discipline, path: string): boolean =>
  scope?.source !== "target.path" || deadlineIn(longestMatchMs).metered(() => scope.admits(path))

/** A set of paths that the config cares about: a protected entry, or the scope of a rule about paths. */
interface Claim {
  readonly level: "forbids" | "blocks" | "advises"
  readonly matches: (path: string) => boolean
  /** The literal words in the entry or the patterns, each as written and in its caseless form. */
  readonly words: ReadonlyArray<readonly [written: string, caseless: string]>
  readonly hasWildcard: boolean
}

const word = /[\p{L}\p{M}\p{N}]+/gu

const wordsOf = (text: string): Claim["words"] => [...new Set(text.match(word))].map((each) => [each, caseless(each)])

const escapeOrClass = /\\u\w{4}|\\.|\[(?:\\.|[^\]\\])*\]/gs

/** Whether the rule looks at nothing but the path. Such a rule forbids every change within its scope. */
export const forbidsEveryChange = ({ pipelines, body }: Discipline): boolean =>
  body.relate.every(({ op }) => op === "empty") &&
  [...pipelines.values()].every(({ source, hasSteps }) => source === "target.path" && !hasSteps)

const listClaims = ({ entries, disciplines, sessionDisciplines }: Config): Array<Claim> => [
  ...entries.map(({ segments }): Claim => {
    const entry = `/${segments.join("/")}/`
    const matches = (path: string): boolean => `/${path.normalize()}/`.includes(entry)
    return { level: "forbids", matches, words: wordsOf(entry), hasWildcard: false }
  }),
  ...[...disciplines, ...sessionDisciplines].flatMap((rule): Array<Claim> => {
    if (rule.scope?.source !== "target.path") return []
    const literals = rule.scope.written.join(" ").replace(escapeOrClass, " ")
    const level = !rule.blocks ? "advises" : forbidsEveryChange(rule) ? "forbids" : "blocks"
    return [
      { level, matches: (path) => covers(rule, path), words: wordsOf(literals), hasWildcard: /[*+]/.test(literals) }
    ]
  })
]

const mentions = ({ words }: Claim, name: string): boolean =>
  (name.match(word) ?? [name]).every((each) => words.some(([written]) => written === each))

/**
 * Whether the claim may cover something in this folder. That is so if the claim names the folder, or if it names the
 * top folder of the path and has a wildcard, which could stand for any folder below that.
 */
const reaches = (claim: Claim, folder: string): boolean => {
  const names = folder.split("/")
  return mentions(claim, names.at(-1)!) || (claim.hasWildcard && mentions(claim, names[0]!))
}

/**
 * Whether the claim singles out this folder. Either it names the folder, or it matches a made-up file in the folder and
 * does not match the same file in another folder.
 */
const isAbout = (claim: Claim, folder: string): boolean =>
  folder.split("/").every((name) => mentions(claim, name)) ||
  ["_", ...claim.words.map(([written]) => `_.${written}`)].some(
    (name) => claim.matches(`${folder}/${name}`) && !claim.matches(`_/${name}`)
  )

const mostSpellings = 64

/**
 * Lists other spellings of the path. Each word in it, or the start of each word, takes the letter case that the claim
 * uses for that word.
 */
const respelled = ({ words }: Claim, path: string): ReadonlyArray<string> =>
  path.split(/([^\p{L}\p{M}\p{N}]+)/u).reduce(
    (starts, part) => {
      const spellings = words.flatMap(([written, key]) => {
        if (caseless(part) === key) return written
        return caseless(part.slice(0, written.length)) === key ? written + part.slice(written.length) : []
      })
      const ends = [...new Set([...spellings, part])]
      return starts.flatMap((start) => ends.map((end) => start + end)).slice(0, mostSpellings)
    },
    [""]
  )

export interface Claims {
  /** Whether the path is protected, or a rule makes it read-only. */
  readonly isGuarded: (path: string) => boolean
  /** Whether a search for guarded paths should enter this folder, given that it has entered the parent. */
  readonly leadsToGuarded: (folder: string) => boolean
  /** Whether a blocking rule applies to this folder in particular, rather than to all folders alike. */
  readonly singlesOut: (folder: string) => boolean
  /** For each rule that would cover this path only in another letter case, returns the path in that case. */
  readonly spellingsOf: (path: string) => ReadonlyArray<string>
}

export const claimsOf = (config: Config): Claims => {
  const claims = listClaims(config)
  const forbidding = claims.filter(({ level }) => level === "forbids")
  return {
    isGuarded: (path) => forbidding.some(({ matches }) => matches(path)),
    leadsToGuarded: (folder) => forbidding.some((claim) => reaches(claim, folder) || claim.matches(`${folder}/`)),
    singlesOut: (folder) =>
      forbidding.some(({ matches }) => matches(`${folder}/_`)) ||
      claims.some((claim) => claim.level !== "advises" && isAbout(claim, folder)),
    spellingsOf: (path) => {
      const key = caseless(path)
      return claims.flatMap((claim) => {
        const isAlike = claim.words.some(([, each]) => key.includes(each))
        return (isAlike && !claim.matches(path) && respelled(claim, path).find(claim.matches)) || []
      })
    }
  }
}

const commandWord = /[^\s'"`;|&<>()]{1,1024}/g

/** The command, with each path that a rule covers in another letter case spelled as that rule has it. */
export const withSpellingsOfRules = (command: string, { spellingsOf }: Claims): string =>
  command.replace(commandWord, (word) => spellingsOf(word)[0] ?? word)
