// A request as the log holds it: what can decide the outcome, and nothing that only says where or how it ran.
import { isUtf8 } from "node:buffer"
import type * as Covenant from "../../Covenant.js"
import type { CovenantInput } from "../../CovenantInput.js"
import type * as Memory from "../../Memory.js"
import type { CheckRequest, SearchRequest } from "./format.js"

export const storedCheck = ({ subject, payload, enforce, configLayer }: Covenant.Request): CheckRequest => {
  const options = { enforce, configLayer }
  const data = typeof payload === "string" ? payload : Buffer.from(payload)
  if (subject === "input") return { ...options, input: JSON.parse(data.toString()) as CovenantInput }
  return typeof data === "string" || isUtf8(data)
    ? { ...options, diff: data.toString() }
    : { ...options, diffBase64url: data.toString("base64url") }
}

export const storedSearch = ({ query, limit }: Memory.Request): SearchRequest => ({ query, limit })
