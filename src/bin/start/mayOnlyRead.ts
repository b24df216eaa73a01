// Guesses whether an event's call only reads, so that other calls need not load the small bundle in vain. A wrong guess
// costs only time, because a call is judged either way.
import { isObject, isString } from "../../internal/core/values.js"

const commonWriter = /(?:^|&& )(?:npm|npx|pnpm|yarn|node|python3?|cargo|go|make|mkdir|rm|mv|cp|git (?:add|commit)) /

const redirectionToFile = / >>? *(?!\/dev\/null)[\w./~]/

/** It throws if the text is not the JSON of an event. */
export const mayOnlyRead = (text: string): boolean => {
  const { tool_input: input } = JSON.parse(text) as { readonly tool_input?: unknown }
  if (!isObject(input)) return true
  if ("content" in input || "new_string" in input) return false
  return !isString(input.command) || !(commonWriter.test(input.command) || redirectionToFile.test(input.command))
}
