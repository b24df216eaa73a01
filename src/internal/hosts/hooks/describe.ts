// Describes a hooked call to the judge.
import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import type { CovenantInput } from "../../../CovenantInput.js"
import * as Evidence from "../../../Evidence.js"
import type { Unjudged } from "../../../Verdict.js"
import type { FileEdit, HookCall } from "./events.js"

type Described<A> = Effect.Effect<A, Unjudged, FileSystem | Path>

/** A file that is not there has an empty text. */
const textOnDisk = (options: Evidence.Options, path: string): Described<string> =>
  Effect.map(Evidence.write({ ...options, path, content: "" }), ({ toolCalls: [first] }) =>
    first?.fileChange?.kind === "modify" ? first.fileChange.pre : ""
  )

const describeEdits = Effect.fnUntraced(function* (edits: ReadonlyArray<FileEdit>, options: Evidence.Options) {
  const texts = new Map<string, string | undefined>()
  for (const { path, movesTo = path, becomes } of edits) {
    const text =
      typeof becomes === "function"
        ? becomes(texts.has(path) ? (texts.get(path) ?? "") : yield* textOnDisk(options, path))
        : becomes
    texts.set(path, undefined).set(movesTo, text)
  }
  const inputs = yield* Effect.forEach(texts, ([path, content]) =>
    content === undefined ? Evidence.remove({ ...options, path }) : Evidence.write({ ...options, path, content })
  )
  return { ...inputs[0]!, toolCalls: inputs.flatMap(({ toolCalls }) => toolCalls) }
})

export const describeCall = ({ tool, args, action }: HookCall, options: Evidence.Options): Described<CovenantInput> => {
  if (action._tag === "Command") return Evidence.shell({ ...options, command: action.command })
  if (action._tag === "Read") return Evidence.read({ ...options, path: action.path })
  if (action._tag === "Write") return describeEdits(action.edits, options)
  const { actor, session } = options
  const tools = { mutating: [], shell: [], commandArgs: [] }
  const input = { toolCalls: [{ name: tool, args }], subagentSpawns: [], userMessages: [], tools, actor, session }
  return Effect.succeed(input as CovenantInput)
}
