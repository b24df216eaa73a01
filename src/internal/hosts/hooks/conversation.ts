// What one hook leaves for the next. Each runs in a process of its own, so all of it is in the store.
import * as Schema from "@effect/schema/Schema"
import { existsSync, readFileSync, statSync } from "node:fs"
import { resolve } from "node:path"
import { Finding } from "../../../Verdict.js"
import { unlessMissing } from "../../workspace/service/files.js"
import { decodeStored, HistoryEnd, storeVersion } from "../../workspace/store/format.js"
import { keptForMs } from "../../workspace/store/history.js"
import {
  appendLine,
  defaultStore,
  discard,
  linesOfFile,
  makeFolderIn,
  namesIn,
  writeWhole
} from "../../workspace/store/home.js"
import { shortHash } from "../../workspace/store/pack.js"

const version = Schema.Literal(storeVersion)

/** A call that has had its first hook and not its second. `step` is the id of its open step, if it has one. */
const OpenCall = Schema.Struct({
  version,
  id: Schema.String,
  root: Schema.String,
  kind: Schema.Literal("write", "command", "reading", "other"),
  step: Schema.String,
  /** The further worktrees that a command may change. Its step has the same id in each. */
  otherRoots: Schema.optional(Schema.Array(Schema.String)),
  /** Those roots, and the worktrees that the command only looks at. Their secrets are masked too. */
  namedRoots: Schema.optional(Schema.Array(Schema.String)),
  findings: Schema.Array(Finding),
  isOfSubagent: Schema.Boolean
})

export type OpenCall = typeof OpenCall.Type

const FinishedCall = Schema.Struct({
  version,
  name: Schema.String,
  args: Schema.optional(Schema.Record({ key: Schema.String, value: Schema.Unknown })),
  succeeded: Schema.Boolean
})

/** Something that has happened since the agent last ended a turn. */
const TurnNote = Schema.Struct({
  version,
  what: Schema.Literal("began", "leftRunning", "sentBack"),
  root: Schema.String,
  historyEnd: Schema.optional(HistoryEnd)
})

type Unversioned<A> = Omit<A, "version">

export interface Conversation {
  /** The holder of this conversation's open steps. */
  readonly holder: string
  readonly open: (call: Unversioned<OpenCall>) => void
  /** All the open calls, or those with these ids. */
  readonly openCalls: (ids?: ReadonlyArray<string>) => Array<OpenCall>
  readonly close: (id: string) => void
  readonly finishedCalls: () => Array<Unversioned<typeof FinishedCall.Type>>
  readonly addFinished: (call: Unversioned<typeof FinishedCall.Type>) => void
  readonly turn: () => Array<typeof TurnNote.Type>
  /** Whether a command of this turn may have left something running in the root. */
  readonly hasLeftRunning: (root: string) => boolean
  readonly addToTurn: (note: Unversioned<typeof TurnNote.Type>) => void
  readonly endTurn: () => void
}

const dropOld = (all: string): void => {
  for (const name of namesIn(all)) {
    if (Date.now() - (statSync(`${all}/${name}`, { throwIfNoEntry: false })?.mtimeMs ?? Infinity) > keptForMs)
      discard(`${all}/${name}`)
  }
}

export const conversationIn = (store: string | undefined, id: string): Conversation => {
  const [all, name] = [`${resolve(store ?? defaultStore())}/conversations`, shortHash(id)]
  const folder = `${all}/${name}`
  const made = (): string => {
    if (!existsSync(folder)) dropOld(all)
    return makeFolderIn(all, name)
  }
  const nameOfCall = (call: string): string => `call-${shortHash(call)}.json`
  const linesIn = <A>(file: string, schema: Schema.Schema<A>, holding = ""): Array<A> =>
    linesOfFile(`${folder}/${file}`).flatMap((line) => {
      try {
        return line.includes(holding) ? [decodeStored(schema, file, line)] : []
      } catch {
        // A kill or a full disk has cut this line short, so what it tells of did not finish.
        return []
      }
    })

  return {
    holder: `hook-${name}`,
    open: (call) => writeWhole(`${made()}/${nameOfCall(call.id)}`, JSON.stringify({ version: storeVersion, ...call })),
    openCalls: (ids) =>
      (ids?.map(nameOfCall) ?? namesIn(folder).filter((file) => file.startsWith("call-"))).flatMap((file) => {
        const text = unlessMissing(() => readFileSync(`${folder}/${file}`, "utf8"))
        return text === undefined ? [] : decodeStored(OpenCall, `${folder}/${file}`, text)
      }),
    close: (call) => discard(`${folder}/${nameOfCall(call)}`),
    finishedCalls: () => linesIn("calls.jsonl", FinishedCall).map(({ version: _version, ...call }) => call),
    addFinished: (call) => appendLine(`${made()}/calls.jsonl`, { version: storeVersion, ...call }),
    turn: () => linesIn("turn.jsonl", TurnNote),
    hasLeftRunning: (root) =>
      linesIn("turn.jsonl", TurnNote, '"what":"leftRunning"').some((note) => note.root === root),
    addToTurn: (note) => appendLine(`${made()}/turn.jsonl`, { version: storeVersion, ...note }),
    endTurn: () => discard(`${folder}/turn.jsonl`)
  }
}
