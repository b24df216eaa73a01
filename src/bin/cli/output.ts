import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import { errorCode } from "../../internal/core/fault.js"
import { escapeLines, escapeName } from "../../internal/engine/runtime/escapes.js"

/** Ends a command with a status other than 0, and with one line on stderr if there is a `complaint`. */
export class Stop extends Data.TaggedError("Stop")<{ readonly status: number; readonly complaint?: string }> {}

export const mistake = (complaint: string): Effect.Effect<never, Stop> =>
  Effect.fail(new Stop({ status: 3, complaint }))

export const exitWith = (status: number): Effect.Effect<void, Stop> =>
  status === 0 ? Effect.void : Effect.fail(new Stop({ status }))

/** For a name within a line, where a line break of its own would forge another. */
export const inline: (text: string) => string = escapeName

export const oneLine = (text: string): string => text.trim().replace(/\s*\n\s*/g, " ")

let lostOutput: Error | undefined

const writeTo = (stream: NodeJS.WriteStream, text: string, then: (error?: Error | null) => void): void => {
  // The callback is given the error too. Without a listener, it would end the process with status 1.
  if (stream.listenerCount("error") === 0) stream.on("error", () => {})
  // A file's name or content must not drive the terminal. In JSON, the escapes mean the same characters.
  stream.write(`${escapeLines(text)}\n`, then)
}

/** Prints on stdout, and waits until it is written. */
export const print = (text: string): Effect.Effect<void> =>
  Effect.async((resume) =>
    writeTo(process.stdout, text, (error) => {
      // A reader that has gone, as after `| head`, wanted no more.
      if (error && !["EPIPE", "ERR_STREAM_DESTROYED"].includes(errorCode(error) ?? "")) lostOutput ??= error
      resume(Effect.void)
    })
  )

/** Prints on stderr as it is, and waits until it is written. */
export const printAside = (text: string): Effect.Effect<void> =>
  Effect.async((resume) => writeTo(process.stderr, text, () => resume(Effect.void)))

/** Prints one line on stderr, under the program's name. */
export const warn = (text: string): Effect.Effect<void> => printAside(`pdks-effect: ${oneLine(text)}`)

export const warnNow = (text: string): void => writeTo(process.stderr, `pdks-effect: ${oneLine(text)}`, () => {})

export const exitStatus = <R>(command: Effect.Effect<void, Stop, R>): Effect.Effect<number, never, R> =>
  command.pipe(
    Effect.as(0),
    Effect.catchAll(({ complaint, status }) => Effect.as(complaint ? warn(complaint) : Effect.void, status)),
    Effect.catchAllDefect((defect) => Effect.as(warn(`crashed: ${String(defect)}`), 3)),
    Effect.flatMap((status) =>
      lostOutput === undefined
        ? Effect.succeed(status)
        : Effect.as(warn(`cannot write the output: ${lostOutput.message}`), status || 3)
    )
  )
