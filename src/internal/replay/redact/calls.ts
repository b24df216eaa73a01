// Removes a secret file's text from tool calls. The host defines its tools, so the meaning of an argument can only be
// guessed from its name.
import type { ToolCall } from "../../../CovenantInput.js"
import { type Fields, isArray, isObject, isString } from "../../core/values.js"
import { onlyReads } from "../../engine/commands/onlyReads.js"
import { mentionsSecret, writesIntoSecret } from "../../engine/secrets/mentions.js"
import type { Roots } from "../format.js"
import { type Hiding, placeholder, withMasks } from "./secrets.js"

const pathKey = /^(?:(?:file|notebook|target|relative|absolute)[_-]?)?(?:path|file|filename)s?$/i
const commandKey = /^(?:command|cmd|script)s?$/i

/** Lists each string at any depth, with the key that holds it. */
const stringsIn = (value: unknown, key: string): Array<readonly [string, string]> => {
  if (isString(value)) return [[key, value]]
  if (isArray(value)) return value.flatMap((element) => stringsIn(element, key))
  return isObject(value) ? Object.entries(value).flatMap(([name, member]) => stringsIn(member, name)) : []
}

/**
 * Whether the call may contain a secret file's text. If a call names its file, only that name counts, and a secret file
 * that its text merely mentions does not. For the files in the option `redact`, any other call counts if it mentions
 * one, unless it is a command that only reads.
 */
export const touchesSecret = ({ args, fileChange }: ToolCall, { isListed, isSecret }: Hiding): boolean => {
  if (fileChange !== undefined && isSecret(fileChange.path)) return true
  const strings = stringsIn(args, "")
  const namesItsFile = fileChange !== undefined || strings.some(([key]) => pathKey.test(key))
  return strings.some(([key, text]) => {
    if (pathKey.test(key)) return isSecret(text)
    const isCommand = commandKey.test(key)
    if (isCommand && writesIntoSecret(text, isSecret)) return true
    if (isListed === undefined || (namesItsFile && !isCommand)) return false
    return (isListed(text) || mentionsSecret(text, isListed)) && !(isCommand && onlyReads(text))
  })
}

const withoutTexts = <Call extends ToolCall>(call: Call, roots: Roots): Call => {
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

/** Returns the same object if the call has nothing to hide. */
export const redactCall = <Call extends ToolCall>(
  call: Call,
  hiding: Hiding,
  isSecret: boolean = touchesSecret(call, hiding)
): Call => withMasks(isSecret ? withoutTexts(call, hiding.roots) : call, hiding)

const textsOfChange = ({ fileChange }: ToolCall): Array<string> =>
  stringsIn(fileChange, "").flatMap(([key, text]) => ((key === "pre" || key === "post") && text !== "" ? text : []))

/**
 * Redacts the calls of one input together, because several calls can carry the same secret. A write through a link is
 * proposed under both names, and a command's variables are proposed as further commands.
 */
export const redactCalls = (calls: ReadonlyArray<ToolCall>, hiding: Hiding): ReadonlyArray<ToolCall> => {
  const secret = new Set(calls.filter((call) => touchesSecret(call, hiding)))
  if (secret.size === 0) return withMasks(calls, hiding)
  const texts = new Set([...secret].flatMap(textsOfChange))
  const tools = new Set([...secret].flatMap(({ name, fileChange }) => (fileChange === undefined ? name : [])))
  const belongsToOne = (call: ToolCall): boolean =>
    call.fileChange === undefined ? tools.has(call.name) : textsOfChange(call).some((text) => texts.has(text))
  return calls.map((call) => redactCall(call, hiding, secret.has(call) || belongsToOne(call)))
}
