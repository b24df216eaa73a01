// Keeps a secret file's text out of a pipeline's own entries. Its checks are dealt with like any others.
import * as Record from "effect/Record"
import type { Event, Roots } from "../replay/format.js"
import { touchesSecret, withoutTexts } from "../replay/redact/calls.js"
import { proposalIn } from "../replay/redact/request.js"
import { holdsPlaceholder, placeholder, redacted, secretsOf } from "../replay/redact/secrets.js"
import type { Values } from "./capability.js"

/** Gives each event as it is to be logged. It must see them in order, the checks included. */
export const makeRedactor = (globs: ReadonlyArray<string> | undefined, roots: Roots): ((event: Event) => Event) => {
  if (!globs?.length) return (event) => event
  const isSecret = secretsOf(globs)
  const hide = (values: Values, hides: (value: string, key: string) => boolean): Values =>
    Record.map(values, (value, key) => (hides(value, key) ? placeholder(value, roots) : value))
  // A check shows what a step's arguments do not: a command's variables, and where a link leads.
  let hasSecretCheck = false
  let isSecretStep = false
  let loggedArgs: ReadonlyArray<string> = []
  // A refusal can quote any file, and its check is in the log.
  const shown = (status: string, words: string): string =>
    status === "Blocked" || status === "Unjudged" || (status === "Failed" && isSecretStep) ? redacted : words

  return (event) => {
    switch (event.type) {
      case "start":
        // Any of them may be on its way to such a file.
        return { ...event, inputs: hide(event.inputs, () => true) }
      case "check":
        hasSecretCheck ||= holdsPlaceholder(proposalIn(event.request))
        return event
      case "intent": {
        isSecretStep = hasSecretCheck || touchesSecret(event, isSecret)
        const stored = isSecretStep ? withoutTexts(event, roots) : event
        loggedArgs = Object.values(stored.args)
        return stored
      }
      case "result": {
        hasSecretCheck = false
        const { outcome } = event
        if ("error" in outcome)
          return { ...event, outcome: { ...outcome, error: shown(outcome.status, outcome.error) } }
        const mayQuote = (value: string, key: string): boolean =>
          key === "advisories" || (isSecretStep && !loggedArgs.includes(value))
        return { ...event, outcome: { values: hide(outcome.values, mayQuote) } }
      }
      case "end":
        return event.reason === undefined ? event : { ...event, reason: shown(event.status, event.reason) }
      default:
        return event
    }
  }
}
