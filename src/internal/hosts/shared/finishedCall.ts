import type { FinishedCall } from "../../core/callHistory.js"
import { isObject } from "../../core/values.js"

const bigIntAsText = (_key: string, value: unknown): unknown => (typeof value === "bigint" ? String(value) : value)

/** The judge takes only JSON, and one date, BigInt or `-0` in the history would make every later input invalid. */
export const finishedCall = (name: string, given: unknown, succeeded: boolean): FinishedCall => {
  const args: unknown = JSON.parse(JSON.stringify(given ?? null, bigIntAsText))
  return { name, succeeded, ...(isObject(args) && { args }) }
}
