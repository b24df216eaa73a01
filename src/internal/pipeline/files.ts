import * as Effect from "effect/Effect"
import { unlinkSync } from "node:fs"
import { resolve } from "node:path"
import type { CovenantInput } from "../../CovenantInput.js"
import * as Evidence from "../../Evidence.js"
import { errorCode } from "../core/fault.js"
import { invalidInput } from "../verbs/failures.js"
import { locate } from "../workspace/evidence/locate.js"
import { causeOf } from "../replay/error.js"
import { rootsOf } from "../replay/roots.js"
import { type Invocation, type Operation, permit, type Values } from "./capability.js"
import { replaceFile } from "./replaceFile.js"

const refuse = (reason: string) => Effect.fail(invalidInput(reason))

/**
 * Judges a change to a file, and returns the action. The action changes only the file that was judged, and refuses if a
 * link on the way has changed in the meantime.
 */
export const changeFile: (
  invocation: Invocation,
  input: CovenantInput,
  act: (file: string) => Values
) => ReturnType<Operation["prepare"]> = Effect.fnUntraced(function* (invocation, input, act) {
  const { args, options, log } = invocation
  const spelled = args.path!
  if (spelled.endsWith("/")) return yield* refuse(`${spelled} names a folder, not a file`)
  const changes = input.toolCalls.flatMap(({ fileChange }) => fileChange ?? [])
  const filesAt = (name: string) => locate(options.repoRoot, name, { stopAtLastLink: changes[0]?.kind === "delete" })
  const [found, other] = yield* filesAt(spelled)
  if (other !== undefined) return yield* refuse(`${spelled} could mean two files, as it has .. after a link`)
  const file = found!.real
  if (file === log) return yield* refuse(`${spelled} is the log of this run`)
  const [root] = rootsOf(options.repoRoot)
  const action = Effect.gen(function* () {
    const wasJudged = changes.some((change) => resolve(root, change.path) === file)
    if (!wasJudged || (yield* filesAt(file))[0]?.real !== file) {
      return yield* refuse(`a link on the way to ${spelled} changed while it was being judged`)
    }
    return yield* Effect.try({ try: () => act(file), catch: (error) => `cannot change ${spelled}: ${causeOf(error)}` })
  })
  return yield* permit(invocation, input, action)
})

/** Returns whether the file existed. */
const removeFile = (file: string): boolean => {
  try {
    unlinkSync(file)
    return true
  } catch (error) {
    if (errorCode(error) === "ENOENT") return false
    throw error
  }
}

export const fileWrite: Operation = {
  name: "file.write",
  description: "Writes a text file, and any folder above it.",
  args: ["path", "content"],
  results: ["written"],
  prepare: Effect.fnUntraced(function* (invocation) {
    const { path, content } = invocation.args as Record<"path" | "content", string>
    const input = yield* Evidence.write({ ...invocation.options, path, content })
    return yield* changeFile(invocation, input, (file) => {
      replaceFile(file, content)
      return { written: path }
    })
  })
}

export const fileDelete: Operation = {
  name: "file.delete",
  description: "Deletes a file or a link, if it is there.",
  args: ["path"],
  results: ["deleted", "existed"],
  prepare: Effect.fnUntraced(function* (invocation) {
    const path = invocation.args.path!
    const input = yield* Evidence.remove({ ...invocation.options, path })
    return yield* changeFile(invocation, input, (file) => ({ deleted: path, existed: String(removeFile(file)) }))
  })
}
