// Takes a secret file's text out of tool calls. Tools are the host's, so their arguments are known only by convention.
import type { ToolCall } from "../../../CovenantInput.js"
import { type Fields, isArray, isObject, isString } from "../../core/values.js"
import type { Roots } from "../format.js"
import { type IsSecret, placeholder } from "./secrets.js"

const pathKey = /^(?:(?:file|notebook|target|relative|absolute)[_-]?)?(?:path|file|filename)s?$/i
const commandKey = /^(?:command|cmd|script)s?$/i

/** Each string, however deep, with the key that it is under. */
const stringsIn = (value: unknown, key: string): Array<readonly [string, string]> => {
  if (isString(value)) return [[key, value]]
  if (isArray(value)) return value.flatMap((element) => stringsIn(element, key))
  return isObject(value) ? Object.entries(value).flatMap(([name, member]) => stringsIn(member, name)) : []
}

const mentionsSecret = (text: string, isSecret: IsSecret): boolean => {
  const words = text.split(/[\s"'`<>|&;()=:,]+/)
  const inQuotes = Array.from(text.matchAll(/"([^"\n]*)"|'([^'\n]*)'/g), ([, double, single]) => (double ?? single)!)
  const withEscapes = text.includes("\\ ")
    ? text.split(/(?<!\\)[\s<>|&;]+/).map((word) => word.replaceAll("\\", ""))
    : []
  return [...new Set([...words, ...inQuotes, ...withEscapes])].some(isSecret)
}

/** A call that says which file it is about may mention another in its text. Any other call counts by its words. */
export const touchesSecret = ({ args, fileChange }: ToolCall, isSecret: IsSecret): boolean => {
  if (fileChange !== undefined && isSecret(fileChange.path)) return true
  const strings = stringsIn(args, "")
  const namesItsFile = fileChange !== undefined || strings.some(([key]) => pathKey.test(key))
  return strings.some(([key, text]) => {
    if (pathKey.test(key)) return isSecret(text)
    return (!namesItsFile || commandKey.test(key)) && (isSecret(text) || mentionsSecret(text, isSecret))
  })
}

export const withoutTexts = <Call extends ToolCall>(call: Call, roots: Roots): Call => {
  const hide = (value: unknown, key: string): unknown => {
    if (isString(value)) return pathKey.test(key) || key === "kind" ? value : placeholder(value, roots)
    if (isArray(value)) return value.map((element) => hide(element, key))
    if (!isObject(value)) return value
    return Object.fromEntries(Object.entries(value).map(([name, member]) => [name, hide(member, name)]))
  }
  const { args, fileChange } = call
  return {
    ...call,
    ...(args && { args: hide(args, "") as Fields }),
    ...(fileChange && { fileChange: hide(fileChange, "") })
  }
}

/** The very same call, if it has nothing to hide. */
export const redactCall = <Call extends ToolCall>(call: Call, isSecret: IsSecret, roots: Roots): Call =>
  touchesSecret(call, isSecret) ? withoutTexts(call, roots) : call

const textsOfChange = ({ fileChange }: ToolCall): Array<string> =>
  stringsIn(fileChange, "").flatMap(([key, text]) => ((key === "pre" || key === "post") && text !== "" ? text : []))

/** A write through a link is proposed under both names, and a command's variables as further commands. */
export const redactCalls = (
  calls: ReadonlyArray<ToolCall>,
  isSecret: IsSecret,
  roots: Roots
): ReadonlyArray<ToolCall> => {
  const secret = new Set(calls.filter((call) => touchesSecret(call, isSecret)))
  if (secret.size === 0) return calls
  const texts = new Set([...secret].flatMap(textsOfChange))
  const tools = new Set([...secret].flatMap(({ name, fileChange }) => (fileChange === undefined ? name : [])))
  const belongsToOne = (call: ToolCall): boolean =>
    call.fileChange === undefined ? tools.has(call.name) : textsOfChange(call).some((text) => texts.has(text))
  return calls.map((call) => (secret.has(call) || belongsToOne(call) ? withoutTexts(call, roots) : call))
}
