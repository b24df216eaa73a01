import { ensure, orFault } from "../../core/fault.js"
import { type Fields, isArray, isName, isObject, isString, isStrings, own, strayKey } from "../../core/values.js"
import { parseJson } from "../runtime/json.js"

export interface FileChange {
  readonly kind: "create" | "modify" | "delete"
  readonly path: string
  readonly pre?: string | undefined
  readonly post?: string | undefined
}

export interface Call {
  readonly name: string
  readonly args: unknown
  readonly cwd?: string | undefined
  readonly change?: FileChange | undefined
}

interface Roster {
  readonly mutating: ReadonlyArray<string>
  readonly shell: ReadonlyArray<string>
  readonly commandArgs: ReadonlyArray<string>
}

export interface Session {
  readonly userMessages: ReadonlyArray<unknown>
  readonly toolCalls: ReadonlyArray<unknown>
  readonly evidencePath: string | undefined
  readonly sidecar: string | undefined
}

export interface Input {
  readonly surface: "session" | "change-set"
  readonly calls: ReadonlyArray<Call>
  readonly tools: Roster
  readonly actor?: Fields | undefined
  readonly session?: Session | undefined
}

export const defaultRoster: Roster = { mutating: ["staged-write", "staged-delete"], shell: [], commandArgs: [] }

const isOptionalString = (value: unknown): value is string | undefined => value === undefined || isString(value)

const arrayAt = (fields: Fields, key: string, prefix = ""): ReadonlyArray<unknown> => {
  const list = fields[key]
  ensure(isArray(list), `input carries no ${prefix}${key} array`)
  return list
}

/** A malformed change is no input error: it just proves nothing. */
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

const readCall = (call: unknown): Call => {
  ensure(isObject(call) && isString(call.name), "input carries a malformed tool call")
  ensure(isOptionalString(call.cwd), "input carries a malformed tool-call cwd")
  return { name: call.name, args: call.args, cwd: call.cwd, change: readChange(call.fileChange) }
}

const readRoster = (tools: unknown): Roster => {
  ensure(isObject(tools), "input carries a tools key that is not an object")
  const names = (key: string): ReadonlyArray<string> => {
    const list = arrayAt(tools, key, "tools.")
    ensure(isStrings(list), `input carries a non-string name in tools.${key}`)
    return list
  }
  const listed = { mutating: names("mutating"), shell: names("shell"), commandArgs: names("commandArgs") }
  const real = (key: keyof Roster): ReadonlyArray<string> => {
    const kept = listed[key].filter(isName)
    ensure(kept.length > 0 || listed[key].length === 0, `input carries a tools.${key} roster with only empty names`)
    return kept
  }
  const roster = { mutating: real("mutating"), shell: real("shell"), commandArgs: real("commandArgs") }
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
  return { userMessages, toolCalls, evidencePath, sidecar: channels.sidecar }
}

/** The checks up to the actor, which are all that a config repair has to pass. */
export const readEnvelope = (stdin: string | Fields): Pick<Input, "calls" | "actor"> & { readonly fields: Fields } => {
  const fields = isString(stdin) ? orFault("input is not JSON: ", () => parseJson(stdin)) : stdin
  ensure(isObject(fields), "input is not a JSON object")
  const toolCalls = arrayAt(fields, "toolCalls")
  arrayAt(fields, "subagentSpawns")
  arrayAt(fields, "userMessages")
  const calls = toolCalls.map(readCall)
  const { actor } = fields
  ensure(
    actor === undefined ||
      (isObject(actor) && strayKey(actor, ["agentType"]) === undefined && isOptionalString(actor.agentType)),
    "input carries a malformed actor"
  )
  return { fields, calls, actor }
}

export const readInput = (stdin: string | Fields): Input => {
  const { fields, calls, actor } = readEnvelope(stdin)
  ensure(!("world" in fields), "input carries a world key: the world axis is the runner’s")
  return {
    surface: "session",
    calls,
    actor,
    tools: fields.tools === undefined ? defaultRoster : readRoster(fields.tools),
    session: fields.session === undefined ? undefined : readSession(fields.session)
  }
}

/** Why an adapter could not build an input. */
export const readInputFailure = (text: string): string => {
  const failure = orFault("input failure is not JSON: ", (): unknown => JSON.parse(text))
  ensure(isObject(failure) && isName(failure.reason), "input failure reason must be a non-empty string")
  return failure.reason
}

/** A shell call's command lines; `undefined` for any other call. */
export const commandLines = ({ name, args }: Call, tools: Roster): ReadonlyArray<string> | undefined => {
  if (!tools.shell.includes(name)) return undefined
  return isObject(args) ? tools.commandArgs.map((key) => own(args, key)).filter(isString) : []
}
