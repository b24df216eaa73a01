// When a staged or committed diff is judged, rules must read the staged or committed version of a file, which may
// differ from the one on disk. A note on the diff's last line carries the text of such files, so a copy of the diff
// gets the same verdict. The note can decide a verdict, so it is signed.
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type { Unjudged } from "../../Verdict.js"
import { toBytes } from "../core/json.js"
import type { FileVersions } from "../core/request.js"
import { invalidInput } from "./failures.js"
import type { CheckRequest } from "./requests.js"

/** Only this process knows the key, so a patch from elsewhere cannot fake the content of a file that a rule reads. */
class SigningKey extends Context.Reference<SigningKey>()("polydeukes-effect/SigningKey", {
  defaultValue: (): string => crypto.randomUUID()
}) {}

const utf8 = new TextDecoder("utf-8", { ignoreBOM: true })

const signatureOf = (text: string): Effect.Effect<string> =>
  Effect.flatMap(SigningKey, (secret) =>
    Effect.promise(async () => {
      const key = await crypto.subtle.importKey("raw", toBytes(secret), { name: "HMAC", hash: "SHA-256" }, false, [
        "sign"
      ])
      return btoa(String.fromCharCode(...new Uint8Array(await crypto.subtle.sign("HMAC", key, toBytes(text)))))
    })
  )

const mark = "# polydeukes-effect: made for "

const madeFor = (configLayer: string | undefined): string =>
  mark + (configLayer === undefined ? "the config" : `the layer ${JSON.stringify(configLayer)}`)

/**
 * Makes the note that goes after a patch. `files` holds the files that the rules of the config and this layer read,
 * where they differ from the disk.
 */
export const versionsNote = (
  patch: string | Uint8Array,
  configLayer: string | undefined,
  files: FileVersions
): Effect.Effect<string> => {
  if (Object.keys(files).length === 0) return Effect.succeed(`${madeFor(configLayer)}\n`)
  const note = `${madeFor(configLayer)}\t${JSON.stringify(files)}\t`
  // The signature covers the decoded text, so it stays valid if the diff is copied as a string.
  return Effect.map(signatureOf(utf8.decode(toBytes(patch)) + note), (signature) => `${note}${signature}\n`)
}

const otherLayer = "this diff was made without the check's configLayer: pass the same configLayer to Git"

const unsigned =
  "this diff carries the text of a file that a rule reads, and was changed or made by another process: " +
  "judge it where it is made"

/**
 * Verifies the note, removes it from the diff, and puts its files in the request. No engine or log then sees a
 * signature, so equal diffs are logged identically.
 */
export const withFileVersions = (request: CheckRequest): Effect.Effect<CheckRequest, Unjudged> =>
  !("diff" in request)
    ? Effect.succeed(request)
    : Effect.gen(function* () {
        const { configLayer, diff } = request
        const text = typeof diff === "string" ? diff : utf8.decode(diff)
        let result = request
        // If several diffs were joined, there are several notes.
        for (const { 0: line, index } of text.matchAll(new RegExp(`(?<=\\n)${mark}[^\\n]*\\n?`, "g"))) {
          const [made, files, signature] = line.trimEnd().split("\t")
          if (configLayer !== undefined && made !== madeFor(configLayer))
            return yield* Effect.fail(invalidInput(otherLayer))
          const isLast = index + line.length === text.length
          const signed = `${text.slice(0, index)}${made}\t${files}\t`
          if (files !== undefined && !(isLast && signature === (yield* signatureOf(signed)))) {
            return yield* Effect.fail(invalidInput(unsigned))
          }
          if (!isLast) continue
          const patch = typeof diff === "string" ? text.slice(0, index) : diff.subarray(0, diff.lastIndexOf(10, -2) + 1)
          result = { ...request, diff: patch, ...(files && { files: JSON.parse(files) as FileVersions }) }
        }
        return result
      })
