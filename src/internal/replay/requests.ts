// A request as the log holds it: what can decide the outcome, and nothing that only says where or how it ran.
import { isUtf8 } from "node:buffer"
import type * as Covenant from "../../Covenant.js"
import type * as Memory from "../../Memory.js"
import type { CheckRequest, SearchRequest } from "./format.js"

export const storedCheck = (request: Covenant.Request): CheckRequest => {
  const options = { enforce: request.enforce, configLayer: request.configLayer }
  if ("input" in request) return { ...options, input: request.input }
  const data = typeof request.diff === "string" ? request.diff : Buffer.from(request.diff)
  return typeof data === "string" || isUtf8(data)
    ? { ...options, diff: data.toString() }
    : { ...options, diffBase64url: data.toString("base64url") }
}

export const storedSearch = ({ query, limit }: Memory.Request): SearchRequest => ({ query, limit })
