import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import type { Unjudged } from "../../../Verdict.js"
import { tooLarge } from "../../verbs/failures.js"
import { maxBytes } from "../../core/limits.js"
import { refuse } from "./follow.js"

// Git's test, so that a write and its diff agree on what is binary.
const sniffedBytes = 8000

const isBinary = (bytes: Uint8Array): boolean => bytes.subarray(0, sniffedBytes).includes(0)

const utf8 = new TextDecoder("utf-8", { ignoreBOM: true })

/**
 * Binary content counts as empty. Leaving the change out instead would have the judge search the arguments word by
 * word, and miss a protected path that holds a space.
 */
export const textOf = (what: string, content: string | Uint8Array): Effect.Effect<string, Unjudged> => {
  if (typeof content === "string") return Effect.succeed(content)
  if (isBinary(content)) return Effect.succeed("")
  return content.length > maxBytes ? Effect.fail(tooLarge(what)) : Effect.succeed(utf8.decode(content))
}

/** A file's text, or `undefined` when there is certainly no such file. */
export const readPreImage = (file: string): Effect.Effect<string | undefined, Unjudged, FileSystem> =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    const { size, type } = yield* fs.stat(file)
    if (type !== "File") return yield* refuse(`${file} is not a regular file`)
    if (size <= maxBytes) return yield* textOf(file, yield* fs.readFile(file))
    const head = yield* Stream.runHead(fs.stream(file, { chunkSize: sniffedBytes }))
    return head._tag === "Some" && isBinary(head.value) ? "" : yield* tooLarge(file)
  }).pipe(
    Effect.catchAll((error) => {
      if (error._tag === "Unjudged") return Effect.fail(error)
      if (error._tag === "SystemError" && error.reason === "NotFound") return Effect.succeed(undefined)
      return refuse(`cannot read ${file}: ${error.description}`)
    })
  )
