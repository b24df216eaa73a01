// Keeps a secret file's text out of a pipeline's own entries. Its checks are dealt with like any others.
import * as Record from "effect/Record"
import type { Event, Roots } from "../replay/format.js"
import { redactCall } from "../replay/redact/calls.js"
import { placeholder, redacted, secretsOf } from "../replay/redact/secrets.js"
import type { Values } from "./capability.js"

/** Gives each event as it is to be logged. It must see them in order. */
export const makeRedactor = (globs: ReadonlyArray<string> | undefined, roots: Roots): ((event: Event) => Event) => {
  if (!globs?.length) return (event) => event
  const isSecret = secretsOf(globs)
  const hide = (values: Values, hides: (key: string) => boolean): Values =>
    Record.map(values, (value, key) => (hides(key) && !isSecret(value) ? placeholder(value, roots) : value))
  let isSecretStep = false
  // A refusal can quote any file, and its check is in the log.
  const shown = (status: string, words: string): string =>
    status === "Blocked" || status === "Unjudged" || (status === "Failed" && isSecretStep) ? redacted : words

  return (event) => {
    switch (event.type) {
      case "start":
        // Any of them may be on its way to such a file.
        return { ...event, inputs: hide(event.inputs, () => true) }
      case "intent": {
        const stored = redactCall(event, isSecret, roots)
        isSecretStep = stored !== event
        return stored
      }
      case "result": {
        const { outcome } = event
        if ("error" in outcome)
          return { ...event, outcome: { ...outcome, error: shown(outcome.status, outcome.error) } }
        return { ...event, outcome: { values: hide(outcome.values, (key) => isSecretStep || key === "advisories") } }
      }
      case "end":
        return event.reason === undefined ? event : { ...event, reason: shown(event.status, event.reason) }
      default:
        return event
    }
  }
}
