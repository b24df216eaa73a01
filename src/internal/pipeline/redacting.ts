// Keeps secrets out of a pipeline's own log entries. Its checks are redacted by replay/redact/, like any other check.
import * as Record from "effect/Record"
import { redacted } from "../engine/secrets/masker.js"
import type { LogEvent, Roots } from "../replay/format.js"
import { redactCall, touchesSecret } from "../replay/redact/calls.js"
import type { Redactor } from "../replay/redact/redactor.js"
import { proposalIn } from "../replay/redact/request.js"
import { lacksWholeText, placeholder, stamped } from "../replay/redact/secrets.js"
import type { Values } from "./capability.js"

/** Makes a function that redacts an event for the log. The function must see all events in order, including checks. */
export const makeEventRedactor = ({ hidingAt }: Redactor, roots: Roots): ((event: LogEvent) => LogEvent) => {
  // A check can reveal a secret file that the step's arguments do not, through a command's variables or a link.
  let hasSecretCheck = false
  let isSecretStep = false
  let loggedArgs: ReadonlyArray<string> = []

  return (event) => {
    if (event.type === "check") hasSecretCheck ||= lacksWholeText(proposalIn(event.request))
    if (event.type === "check" || event.type === "step" || event.type === "iteration") return event
    const hiding = hidingAt(roots)
    // The values in the files that `redact` names are unknown and cannot be masked, so any text that may hold one is
    // left out.
    const isWary = hiding.isListed !== undefined
    const hide = (values: Values, hides: (value: string, key: string) => boolean): Values =>
      Record.map(values, (value, key) =>
        hides(value, key) ? placeholder(value, roots) : stamped(value, hiding.maskQuote(value), roots)
      )
    const shown = (status: string, words: string): string =>
      (isWary && (status === "Blocked" || status === "Unjudged")) || (status === "Failed" && isSecretStep)
        ? redacted
        : hiding.maskQuote(words)

    switch (event.type) {
      case "start":
        return { ...event, inputs: hide(event.inputs, () => isWary) }
      case "intent": {
        isSecretStep = hasSecretCheck || touchesSecret(event, hiding)
        const stored = redactCall(event, hiding, isSecretStep)
        loggedArgs = Object.values(stored.args)
        return stored
      }
      case "result": {
        hasSecretCheck = false
        const { outcome } = event
        if ("error" in outcome)
          return { ...event, outcome: { ...outcome, error: shown(outcome.status, outcome.error) } }
        const mayQuote = (value: string, key: string): boolean =>
          (isWary && key === "advisories") || (isSecretStep && !loggedArgs.includes(value))
        return { ...event, outcome: { values: hide(outcome.values, mayQuote) } }
      }
      case "end":
        return event.reason === undefined ? event : { ...event, reason: shown(event.status, event.reason) }
      default:
        return event
    }
  }
}
