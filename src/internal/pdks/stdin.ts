// Reads the stdin of `pdks covenant check`. Faults are checked in the same order as in pdks, so that both report the
// same one.
import { attempt, ensure, fail, Fault, orFault } from "../core/fault.js"
import { NoAnswer } from "../core/outcome.js"
import type { FileChange, Input, Roster, Session, Subject, ToolCall } from "../core/request.js"
import { type Fields, isArray, isName, isObject, isString, isStrings, strayKey } from "../core/values.js"
import { ensureRosterNames } from "../engine/judge/input.js"
import { parseExactJson } from "../engine/runtime/exactJson.js"
import { unlessTooLarge } from "../engine/runtime/tooLarge.js"
import type { CheckArguments } from "./checkArguments.js"

const isOptionalString = (value: unknown): value is string | undefined => value === undefined || isString(value)

const arrayAt = (fields: Fields, key: string, prefix = ""): ReadonlyArray<unknown> => {
  const list = fields[key]
  ensure(isArray(list), `input carries no ${prefix}${key} array`)
  return list
}

/** A malformed file change is not an input error. The call is judged as if it had none. */
const readChange = (change: unknown): FileChange | undefined => {
  if (!isObject(change)) return undefined
  const { kind, path, pre, post } = change
  if ((kind !== "create" && kind !== "modify" && kind !== "delete") || !isString(path)) return undefined
  return {
    kind,
    path,
    pre: kind !== "create" && isString(pre) ? pre : undefined,
    post: kind !== "delete" && isString(post) ? post : undefined
  }
}

const readCall = (call: unknown): ToolCall => {
  ensure(isObject(call) && isString(call.name), "input carries a malformed tool call")
  ensure(isOptionalString(call.cwd), "input carries a malformed tool-call cwd")
  return { name: call.name, args: call.args, cwd: call.cwd, fileChange: readChange(call.fileChange) }
}

const readRoster = (tools: unknown): Roster => {
  ensure(isObject(tools), "input carries a tools key that is not an object")
  const names = (key: string): ReadonlyArray<string> => {
    const list = arrayAt(tools, key, "tools.")
    ensure(isStrings(list), `input carries a non-string name in tools.${key}`)
    return list
  }
  const roster = { mutating: names("mutating"), shell: names("shell"), commandArgs: names("commandArgs") }
  ensureRosterNames(roster)
  ensure(
    roster.shell.length === 0 || roster.commandArgs.length > 0,
    "input carries tools.shell without a tools.commandArgs key to read"
  )
  return roster
}

const readSession = (session: unknown): Session => {
  ensure(isObject(session), "input carries a session key that is not an object")
  const userMessages = arrayAt(session, "userMessages", "session.")
  const toolCalls = arrayAt(session, "toolCalls", "session.")
  const { evidencePath, channels = {} } = session
  ensure(isOptionalString(evidencePath), "input carries a session.evidencePath that is not a string")
  ensure(isObject(channels), "input carries a session.channels that is not an object")
  ensure(isOptionalString(channels.sidecar), "input carries a session.channels.sidecar that is not text")
  return { userMessages, toolCalls, evidencePath, channels: { sidecar: channels.sidecar } }
}

/** Validates the input as far as `actor`. A call that repairs the config has to pass only these checks. */
const readEnvelope = (text: string): Input & { readonly fields: Fields } => {
  const fields = parseExactJson(text)
  if (fields instanceof SyntaxError) fail(`input is not JSON: ${fields.message}`)
  ensure(isObject(fields), "input is not a JSON object")
  const calls = arrayAt(fields, "toolCalls")
  arrayAt(fields, "subagentSpawns")
  arrayAt(fields, "userMessages")
  const toolCalls = calls.map(readCall)
  const { actor } = fields
  ensure(
    actor === undefined ||
      (isObject(actor) && strayKey(actor, ["agentType"]) === undefined && isOptionalString(actor.agentType)),
    "input carries a malformed actor"
  )
  return { fields, toolCalls, actor }
}

const readInput = (text: string): Subject => {
  const envelope = unlessTooLarge(() => attempt(() => readEnvelope(text)))
  if (envelope instanceof NoAnswer) return { unreadable: envelope.reason }
  if (envelope instanceof Fault) return { unreadable: envelope.message }
  const { fields, toolCalls, actor } = envelope
  const input = attempt((): Input => {
    ensure(!("world" in fields), "input carries a world key: the world axis is the runner’s")
    const tools = fields.tools === undefined ? undefined : readRoster(fields.tools)
    return { toolCalls, actor, tools, session: fields.session === undefined ? undefined : readSession(fields.session) }
  })
  return input instanceof Fault ? { unreadable: input.message, toolCalls } : { input }
}

/** Reads the stdin of `--input-failure`, in which a host's adapter says why it could not build an input. */
const readInputFailure = (text: string): string => {
  const failure = orFault("input failure is not JSON: ", (): unknown => JSON.parse(text))
  ensure(isObject(failure) && isName(failure.reason), "input failure reason must be a non-empty string")
  return failure.reason
}

export const readSubject = (mode: CheckArguments["mode"], stdin: Uint8Array): Subject => {
  if (mode === "diff") return { diff: stdin }
  const text = new TextDecoder().decode(stdin)
  if (mode === "input") return readInput(text)
  const reason = attempt(() => readInputFailure(text))
  return { unreadable: reason instanceof Fault ? reason.message : reason }
}
