import { attempt, ensure, fail, Fault } from "../../core/fault.js"
import { ensureKeys, type Fields, isArray, isName, isObject, isString, strayKey } from "../../core/values.js"
import { type Declaration, readDeclaration } from "./declaration.js"

export interface Discipline extends Declaration {
  readonly id: string
  readonly why: string
  readonly blocks: boolean
}

export const listNames = ["disciplines", "sessionDisciplines"] as const

type ListName = (typeof listNames)[number]

export type Disciplines = Readonly<Record<ListName, ReadonlyArray<Discipline>>>

export const reservedIds: ReadonlyArray<string> = [
  "self-mod",
  "shell-mod",
  "transcript-mod",
  "covenant-check",
  "shell-unjudgeable",
  "baseline"
]

const checkDraft = (entry: Fields, list: ListName, label: string): void => {
  ensure(list === "disciplines", `${label} a draft belongs in disciplines`)
  const stray = strayKey(entry, ["id", "why", "draft"])
  ensure(stray === undefined, `${label} allows only id, why, draft on a draft entry (found '${stray}')`)
  ensure(entry.draft === true, `${label} draft must be the literal true`)
  ensure(isName(entry.why), `${label} why must be a non-empty string on a draft entry`)
}

const checkPlacement = ({ sources, reads }: Declaration, list: ListName, label: string): void => {
  const binds = (wanted: string): boolean => [...sources.values()].some(({ kind }) => kind === wanted)
  const sessionChannels = [
    ...(binds("transcript") ? ["transcript"] : []),
    ...(binds("sidecar") ? ["channel"] : []),
    ...["command", "actor"].filter((name) => reads.has(name))
  ]
  const channels = sessionChannels.concat(reads.has("changes") ? "changes" : []).join(", ") || "no evidence channel"
  const home = sessionChannels.length > 0 ? "sessionDisciplines" : "disciplines"
  ensure(
    home === "disciplines" || !reads.has("changes"),
    `${label} reads ${channels}: no surface observes both changes and a session channel`
  )
  ensure(list === home, `${label} reads ${channels}: it belongs in ${home}`)
}

/**
 * Reads `disciplines` and `sessionDisciplines`, and returns a function that gives the result. A malformed entry throws
 * at once. Faults inside `declare` blocks are thrown only by the returned function, because pdks reports them together,
 * and only if the rest of the config is valid.
 */
export const readDisciplines = (config: Fields): (() => Disciplines) => {
  const lists: Record<ListName, Array<Discipline>> = { disciplines: [], sessionDisciplines: [] }
  const ids = new Set<string>()
  const problems: Array<string> = []
  for (const list of listNames) {
    const { [list]: entries = [] } = config
    ensure(isArray(entries), `${list} must be an array`)
    entries.forEach((entry, index) => {
      ensure(isObject(entry), `${list}[${index}] must be an object`)
      const { id, why = "", enforce = "advise", declare } = entry
      ensure(isName(id), `${list}[${index}].id must be a non-empty string`)
      const label = `${list}[${index}] ('${id}')`
      ensure(!ids.has(id), `${label} duplicates the id of an earlier entry`)
      ensure(!reservedIds.includes(id), `${label} id collides with a meta-covenant label`)
      ids.add(id)
      if ("draft" in entry) return checkDraft(entry, list, label)

      ensureKeys(entry, ["id", "declare", "why", "enforce"], label)
      ensure(isString(why), `${label} why must be a string`)
      ensure(enforce === "block" || enforce === "advise", `${label} enforce must be 'block' or 'advise'`)
      ensure(isObject(declare), `${label} declare must be an object`)
      const declaration = attempt(() => {
        const compiled = readDeclaration(id, declare)
        checkPlacement(compiled, list, label)
        return compiled
      })
      if (declaration instanceof Fault) problems.push(declaration.message)
      else
        lists[list].push({ ...declaration, id, why: why.replace(/[\r\n]+/g, " ").trim(), blocks: enforce === "block" })
    })
  }
  return () => {
    if (problems.length === 0) return lists
    return fail(problems.length === 1 ? problems[0]! : [`${problems.length} problems`, ...problems].join("\n  - "))
  }
}
