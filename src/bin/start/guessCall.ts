// Guesses what kind of call an event is about, so that a hook loads only the code that it is likely to need. A wrong
// guess costs only time, because a call is judged either way.
import { isObject, isString, unlessThrown } from "../../internal/core/values.js"

const commonWriter = /(?:^|&& )(?:npm|npx|pnpm|yarn|node|python3?|cargo|go|make|mkdir|rm|mv|cp|git (?:add|commit)) /

const redirectionToFile = / >>? *(?!\/dev\/null)[\w./~]/

export const guessCall = (text: string): `${"before" | "after"}-${"read" | "write" | "command"}` | "other" => {
  const event = unlessThrown((): unknown => JSON.parse(text))
  if (!isObject(event) || !isObject(event.tool_input)) return "other"
  const { command, content, new_string: replacement } = event.tool_input
  const when = event.hook_event_name === "PreToolUse" ? "before" : "after"
  if (content !== undefined || replacement !== undefined) return `${when}-write`
  const isWriter = isString(command) && (commonWriter.test(command) || redirectionToFile.test(command))
  return isWriter ? `${when}-command` : `${when}-read`
}
