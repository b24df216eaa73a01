import { ensure } from "../../core/fault.js"
import { isObject, isString } from "../../core/values.js"
import type { Config } from "../config/config.js"

/** Lets a person lift blocks for a while by sending the config's witness token. */
interface Valve {
  readonly isOpen: boolean
  /** Tells a blocked agent what a person could do. The text never includes the token. */
  readonly hint: () => string
}

export const makeValve = ({ name, witness }: Config, messages: ReadonlyArray<unknown>, now: number): Valve => {
  if (witness === undefined) {
    return {
      isOpen: false,
      hint: () =>
        `no witness is configured; a person can add witness: { token, ttlMinutes } to ${name}, or make this change themselves`
    }
  }
  const token = witness.token.trim()
  const window = witness.ttlMinutes * 60_000
  ensure(!/[\r\n]/.test(token), "ttlWitness: token must not contain line breaks")
  ensure(Number.isFinite(window), "ttlWitness: ttlMs must be a finite positive number")

  let lastSent = -Infinity
  for (const message of messages) {
    if (!isObject(message) || !isString(message.text) || typeof message.timestampMs !== "number") continue
    if (message.timestampMs > now || message.text.split("\n", 1)[0]!.trim() !== token) continue
    lastSent = Math.max(lastSent, message.timestampMs)
  }
  return {
    isOpen: now - lastSent <= window,
    hint: () => {
      const minutes = witness.ttlMinutes.toLocaleString("en-US", { useGrouping: false, maximumSignificantDigits: 21 })
      const expiry = new Date(lastSent + window)
      const expired = Number.isNaN(expiry.getTime()) ? "" : `; the last witness expired at ${expiry.toISOString()}`
      return `a person can open this for ${minutes} minutes by sending the witness token alone on the first line of a message${expired}`
    }
  }
}
