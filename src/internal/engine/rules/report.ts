// Describes a broken discipline in three forms: a line on stderr, a telemetry field, and findings.
import type { Finding } from "../../core/outcome.js"
import { isString } from "../../core/values.js"
import { escapeName } from "../runtime/escapes.js"
import { printExactJson } from "../runtime/exactJson.js"
import type { Discipline } from "./disciplines.js"
import type { Broken } from "./evaluate.js"
import { wholeOf } from "./locate.js"
import type { RelateEntry } from "./relate.js"
import type { Offender } from "./relations.js"
import type { World } from "./world.js"

const offendersPerRow = 8
const longestValue = 200
const longestMessage = 2000

const cutAt = (text: string, length: number): string => {
  const start = text.slice(0, length)
  return start.isWellFormed() ? start : start.slice(0, -1)
}

const valueText = (value: unknown): string => (isString(value) ? value : (printExactJson(value) ?? "undefined"))

const filledMessage = (entry: RelateEntry, offender: Offender, escape = (text: string) => text): string => {
  const { key, value, side = "left", before = "" } = offender
  return entry.messages[side].replace(/\{(key|value|before)\}/g, (_, name) =>
    escape(valueText(name === "key" ? key : name === "value" ? value : before))
  )
}

/** Returns the line for stderr. It describes the first offender of the first broken `relate` entry. */
export const breakReason = ({ id, why }: Discipline, subject: string, broken: ReadonlyArray<Broken>): string => {
  const { entry, offenders } = broken[0]!
  // Text from a file keeps its line breaks, as in pdks. A path is escaped, so that it cannot forge a line of output.
  const isPath = ["target.path", "changes", "transcript"].includes(wholeOf(offenders[0]!).source ?? "")
  const message = filledMessage(entry, offenders[0]!, isPath ? escapeName : undefined)
  const others = offenders.length > 1 ? ` (+${offenders.length - 1})` : ""
  return `discipline '${escapeName(id)}' broken on ${escapeName(subject)}: ${message}${others}${why && ` — why: ${why}`}`
}

const recorded = ({ key, value, side }: Offender): object => {
  const json = printExactJson(value) ?? ""
  if (json.length <= longestValue) return { key, value, side }
  return { key, value: cutAt(json, longestValue), side, truncated: json.length }
}

/** Returns the fifth field of the telemetry row. pdks calls the offenders `witnesses` there. */
export const breakDetail = (broken: ReadonlyArray<Broken>): string =>
  printExactJson(
    broken.map(({ entry, offenders }) => ({
      id: entry.id,
      witnesses: offenders.slice(0, offendersPerRow).map(recorded),
      total: offenders.length
    }))
  )!

/** Yields a finding for each offender. It is a generator because the caller may have room for only a few. */
export function* breakFindings(
  { id, why }: Discipline,
  world: World,
  level: Finding["level"],
  broken: () => ReadonlyArray<Broken>
): Iterable<Finding> {
  for (const { entry, offenders } of broken()) {
    for (const offender of offenders) {
      const message = filledMessage(entry, offender)
      const line = world.lineOf(offender)
      yield {
        rule: id,
        level,
        message: message.length > longestMessage ? `${cutAt(message, longestMessage)}…` : message,
        ...(world.hasFile && { path: world.subject }),
        ...(line !== undefined && { line }),
        ...(why !== "" && { why })
      }
    }
  }
}
