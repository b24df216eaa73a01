// Formats a rule as a person would. The outline is in block style, and each scope, pipeline and relation is on one
// line.
import { isArray, isObject, isString } from "../../core/values.js"
import type { AnyRule } from "./recipes.js"

export type Syntax = "yaml" | "json"

/** The keys whose values are spread over several lines. */
const spread = new Set(["declare", "extract", "relate", "secret"])

const yamlString = (text: string): string => {
  if (/^[a-z][\w.-]*$/i.test(text) && !/^(?:true|false|null)$/i.test(text)) return text
  // Single quotes keep a pattern's backslashes readable, but cannot express a line break or an invisible character.
  return /[\p{Cc}\p{Cf}\u2028\u2029]/u.test(text) ? JSON.stringify(text) : `'${text.replaceAll("'", "''")}'`
}

const scalar = (value: unknown, syntax: Syntax): string =>
  syntax === "yaml" && isString(value) ? yamlString(value) : JSON.stringify(value)

export const flowText = (value: unknown, syntax: Syntax): string => {
  if (isArray(value)) return `[${value.map((element) => flowText(element, syntax)).join(", ")}]`
  if (!isObject(value)) return scalar(value, syntax)
  const fields = Object.entries(value).map(([key, field]) => `${scalar(key, syntax)}: ${flowText(field, syntax)}`)
  return `{ ${fields.join(", ")} }`
}

export const indented = (indent: string, lines: ReadonlyArray<string>): Array<string> =>
  lines.map((line) => indent + line)

const blockLines = (value: object): Array<string> =>
  isArray(value)
    ? value.map((element) => `- ${flowText(element, "yaml")}`)
    : Object.entries(value).flatMap(([key, field]) =>
        spread.has(key) ? [`${key}:`, ...indented("  ", blockLines(field))] : [`${key}: ${flowText(field, "yaml")}`]
      )

/** Formats the rule as an item of a YAML block list. */
export const blockItem = (rule: AnyRule): Array<string> =>
  blockLines(rule).map((line, index) => (index === 0 ? "- " : "  ") + line)

/** Formats a rule, or a part of one, in brackets over several lines. `step` is one level of indentation. */
export const flowLines = (value: object, syntax: Syntax, step: string): Array<string> => {
  const members = Object.entries(value).map(([key, field]) => {
    const [first, ...rest] = spread.has(key) ? flowLines(field, syntax, step) : [flowText(field, syntax)]
    return [isArray(value) ? first : `${scalar(key, syntax)}: ${first}`, ...rest].join("\n")
  })
  const body = indented(step, members.join(",\n").split("\n"))
  return isArray(value) ? ["[", ...body, "]"] : ["{", ...body, "}"]
}
