import * as ValidationError from "@effect/cli/ValidationError"
import * as Console from "effect/Console"
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import { stripVTControlCharacters } from "node:util"

/** Ends a command with a status other than 0, and with one line on stderr if there is a `complaint`. */
export class Stop extends Data.TaggedError("Stop")<{ readonly status: number; readonly complaint?: string }> {}

export const mistake = (complaint: string): Effect.Effect<never, Stop> =>
  Effect.fail(new Stop({ status: 3, complaint }))

export const exitWith = (status: number): Effect.Effect<void, Stop> =>
  status === 0 ? Effect.void : Effect.fail(new Stop({ status }))

const escape = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`

/** A file's name or content must not drive the terminal. In JSON, these escapes mean the same characters. */
const inert = (text: string): string => text.replace(/(?![\t\n])\p{Cc}/gu, escape)

export const oneLine = (text: string): string => text.trim().replace(/\s*\n\s*/g, " ")

const writeTo = (stream: NodeJS.WriteStream, text: string): Effect.Effect<void> =>
  Effect.async((resume) => {
    // A reader that has gone, as after `| head`, changes no verdict.
    if (stream.listenerCount("error") === 0) stream.on("error", () => {})
    stream.write(`${inert(text)}\n`, () => resume(Effect.void))
  })

/** Prints on stdout, and waits until it is written. */
export const print = (text: string): Effect.Effect<void> => Effect.suspend(() => writeTo(process.stdout, text))

const complain = (text: string): Effect.Effect<void> => writeTo(process.stderr, `pdks-effect: ${oneLine(text)}`)

/** Drops the parser's filler, and the usage that makes its list of commands wider than any terminal. */
const tidyHelp = (help: string): string =>
  help
    .replace(/^pdks-effect\n\n/, "")
    .replace(/^\$ pdks-effect$/m, "$ pdks-effect COMMAND [--help]")
    .replace(/^\$ (\w+)( \[--[\w-]+\])+/m, "$ pdks-effect $1 [OPTIONS]")
    .replace(
      /\n\n {2}(This setting is optional|A user-defined|A true or false|A floating|An integer|One of the|This argument).*/g,
      ""
    )
    .replace(
      /^ {2}- (\w+) .* {2}(\S.*)\n?/gm,
      (_, name: string, description: string) => `  ${name.padEnd(14)}${description}`
    )
    .replace(/\n\n {2}/g, "\n  ")

/** Makes the parser's own help and complaints plain text, like the rest of the output. */
export const withPlainConsole = <A, E, R>(self: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
  Console.consoleWith((console) => {
    const plain = (parts: ReadonlyArray<unknown>): string => stripVTControlCharacters(parts.join(" ")).trimEnd()
    return Effect.withConsole(self, {
      ...console,
      log: (...parts) => print(tidyHelp(plain(parts))),
      error: (...parts) => complain(plain(parts))
    })
  })

export const exitStatus = <R>(
  self: Effect.Effect<void, Stop | ValidationError.ValidationError, R>
): Effect.Effect<number, never, R> =>
  self.pipe(
    Effect.as(0),
    Effect.catchAll((error) => {
      // The parser has printed its own complaint.
      if (ValidationError.isValidationError(error)) return Effect.succeed(3)
      return Effect.as(error.complaint === undefined ? Effect.void : complain(error.complaint), error.status)
    }),
    Effect.catchAllDefect((defect) => Effect.as(complain(`crashed: ${String(defect)}`), 3))
  )
