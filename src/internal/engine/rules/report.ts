import { isString } from "../../core/values.js"
import type { Discipline } from "./disciplines.js"
import type { Broken } from "./evaluate.js"
import type { Witness } from "./relations.js"

const witnessesPerRow = 8
const longestValue = 200

const shown = (value: unknown): string => (isString(value) ? value : (JSON.stringify(value) ?? "undefined"))

/** The stderr line, which speaks of the first witness of the first broken relate entry. */
export const breakReason = ({ id, why }: Discipline, subject: string, broken: ReadonlyArray<Broken>): string => {
  const { entry, witnesses } = broken[0]!
  const { key, value, side = "left", before = "" } = witnesses[0]!
  const message = entry.messages[side].replace(/\{(key|value|before)\}/g, (_, name) =>
    shown(name === "key" ? key : name === "value" ? value : before)
  )
  const others = witnesses.length > 1 ? ` (+${witnesses.length - 1})` : ""
  return `discipline '${id}' broken on ${subject}: ${message}${others}${why && ` — why: ${why}`}`
}

const recorded = ({ key, value, side }: Witness): object => {
  const json = JSON.stringify(value) ?? ""
  if (json.length <= longestValue) return { key, value, side }
  const start = json.slice(0, longestValue)
  return { key, value: start.isWellFormed() ? start : start.slice(0, -1), side, truncated: json.length }
}

/** The telemetry row's fifth field. */
export const breakDetail = (broken: ReadonlyArray<Broken>): string =>
  JSON.stringify(
    broken.map(({ entry, witnesses }) => ({
      id: entry.id,
      witnesses: witnesses.slice(0, witnessesPerRow).map(recorded),
      total: witnesses.length
    }))
  )
