import * as Context from "effect/Context"
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { errorCode } from "../../internal/core/fault.js"
import { escapeLines, escapeName } from "../../internal/engine/runtime/escapes.js"
import type { Unjudged } from "../../Verdict.js"

/** Ends a command with a status other than 0, and with one line on stderr if there is a `complaint`. */
export class Stop extends Data.TaggedError("Stop")<{ readonly status: number; readonly complaint?: string }> {}

export const mistake = (complaint: string): Effect.Effect<never, Stop> =>
  Effect.fail(new Stop({ status: 3, complaint }))

/** Ends the command with status 3 and the reason, if it fails with an Unjudged. */
export const asMistake = <A, R>(command: Effect.Effect<A, Stop | Unjudged, R>): Effect.Effect<A, Stop, R> =>
  Effect.catchAll(command, (error) => (error instanceof Stop ? Effect.fail(error) : mistake(error.reason)))

export const exitWith = (status: number): Effect.Effect<void, Stop> =>
  status === 0 ? Effect.void : Effect.fail(new Stop({ status }))

/** Escapes a name for use within a line, so that a line break in the name cannot forge another line. */
export const inline: (text: string) => string = escapeName

export const oneLine = (text: string): string => text.trim().replace(/\s*\n\s*/g, " ")

/** Collects the errors from printing. A command carries on after such an error, but cannot then exit with 0. */
class LostOutput extends Context.Tag("polydeukes-effect/LostOutput")<LostOutput, Array<Error>>() {}

const writeTo = (stream: NodeJS.WriteStream, text: string, then: (error?: Error | null) => void): void => {
  // The callback gets the error too. This listener only keeps it from ending the process with status 1.
  if (stream.listenerCount("error") === 0) stream.on("error", () => {})
  // A file's name or content must not send commands to the terminal. The escapes are valid JSON, so JSON stays intact.
  stream.write(`${escapeLines(text)}\n`, then)
}

/** Prints on stdout, and waits until it is written. */
export const print = (text: string): Effect.Effect<void> =>
  Effect.flatMap(Effect.serviceOption(LostOutput), (lost) =>
    Effect.async((resume) =>
      writeTo(process.stdout, text, (error) => {
        // It is not an error if the reader has gone, as it does after `| head`.
        if (error && !["EPIPE", "ERR_STREAM_DESTROYED"].includes(errorCode(error) ?? ""))
          Option.getOrUndefined(lost)?.push(error)
        resume(Effect.void)
      })
    )
  )

/** Prints on stderr without a prefix, and waits until the text is written. */
export const printAside = (text: string): Effect.Effect<void> =>
  Effect.async((resume) => writeTo(process.stderr, text, () => resume(Effect.void)))

/** Prints one line on stderr, under the program's name. */
export const warn = (text: string): Effect.Effect<void> => printAside(`pdks-effect: ${oneLine(text)}`)

export const warnNow = (text: string): void => writeTo(process.stderr, `pdks-effect: ${oneLine(text)}`, () => {})

export const exitStatus = <R>(command: Effect.Effect<void, Stop, R>): Effect.Effect<number, never, R> =>
  Effect.gen(function* () {
    const lost: Array<Error> = []
    const status = yield* command.pipe(
      Effect.provideService(LostOutput, lost),
      Effect.as(0),
      Effect.catchAll((stop) => Effect.as(stop.complaint ? warn(stop.complaint) : Effect.void, stop.status)),
      Effect.catchAllDefect((defect) => Effect.as(warn(`crashed: ${String(defect)}`), 3))
    )
    return lost[0] ? yield* Effect.as(warn(`cannot write the output: ${lost[0].message}`), status || 3) : status
  })
