import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import type { Unjudged } from "../../../Verdict.js"
import { maxBytes } from "../../core/limits.js"
import { tooLarge } from "../../verbs/failures.js"
import { currentDisk, sniffedBytes } from "./disk.js"

// Git's test, so that a write and its diff agree on what is binary.
const isBinary = (bytes: Uint8Array): boolean => bytes.subarray(0, sniffedBytes).includes(0)

const utf8 = new TextDecoder("utf-8", { ignoreBOM: true })

/**
 * The text that rules see. Binary content counts as empty. Leaving the change out instead would have the judge search
 * the arguments word by word, and miss a protected path that holds a space.
 */
export const judgedText = (what: string, content: string | Uint8Array): Effect.Effect<string, Unjudged> => {
  if (typeof content === "string") return Effect.succeed(content)
  if (isBinary(content)) return Effect.succeed("")
  return content.length > maxBytes ? Effect.fail(tooLarge(what)) : Effect.succeed(utf8.decode(content))
}

/** A file's text, or `undefined` when there is certainly no such file. */
export const readPreImage: (file: string) => Effect.Effect<string | undefined, Unjudged, FileSystem> =
  Effect.fnUntraced(function* (file) {
    const contents = yield* (yield* currentDisk).read(file)
    if (contents === undefined) return undefined
    if (!contents.isWhole && !isBinary(contents.bytes)) return yield* Effect.fail(tooLarge(file))
    return yield* judgedText(file, contents.bytes)
  })
