import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Equal from "effect/Equal"
import type * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import { oneAtATime } from "../verbs/slots.js"
import { firstHash, nextHash } from "./chain.js"
import { failedTo, ReplayLogError } from "./error.js"
import { type Context, type Entry, type Event, headerLine, maxLineBytes } from "./format.js"
import { holdLock } from "./lock.js"
import { asEntry, atStart, ensureRegularFile, readEntries, tornNotice } from "./reader.js"

export interface Writer {
  /** `undefined` when the chain is computed and not kept. */
  readonly realPath: string | undefined
  readonly hash: () => string
  readonly append: (event: Event, context: Omit<Context, "time">) => Effect.Effect<void, ReplayLogError>
  /** Waits until everything appended is on the disk. */
  readonly sync: Effect.Effect<void, ReplayLogError>
}

const unwritable = (why: string): ReplayLogError =>
  new ReplayLogError({ kind: "Io", reason: `cannot write to the replay log: ${why}` })

const chainOnto = (start: string, write: (line: Uint8Array) => Effect.Effect<void, ReplayLogError>) => {
  const inTurn = oneAtATime()
  let hash = start
  const appendNow = Effect.fnUntraced(function* (event: Event, context: Omit<Context, "time">) {
    const time = new Date(yield* Clock.currentTimeMillis).toISOString()
    const entry = { ...event, context: { time, ...context }, hash: nextHash(hash, event, context.roots) }
    // One line that the reader would refuse would cost every line after it.
    yield* Either.mapLeft(asEntry(entry), unwritable)
    const line = Buffer.from(`${JSON.stringify(entry)}\n`)
    if (line.length > maxLineBytes) return yield* unwritable("the entry is larger than the limit of 256 MiB")
    yield* write(line)
    hash = entry.hash
  }, Effect.uninterruptible)
  const append: Writer["append"] = (event, context) =>
    Effect.catchAllDefect(inTurn(appendNow(event, context)), (defect) => unwritable(String(defect)))
  return { hash: () => hash, append }
}

export const unkeptWriter = (): Writer => ({
  ...chainOnto(firstHash, () => Effect.void),
  realPath: undefined,
  sync: Effect.void
})

/** Locks, verifies and mends a log, or starts one. `inspect` sees each entry, and can refuse it before any change. */
export const openWriter = (
  path: string,
  inspect: (entry: Entry) => Effect.Effect<void, ReplayLogError> = () => Effect.void
): Effect.Effect<Writer, ReplayLogError, FileSystem | Path | Scope.Scope> =>
  Effect.gen(function* () {
    const [fs, { dirname }] = [yield* FileSystem, yield* Path]
    if (yield* fs.exists(path)) yield* ensureRegularFile(path)
    else yield* fs.makeDirectory(dirname(path), { recursive: true })
    const file = yield* fs.open(path, { flag: "a", mode: 0o600 })
    const realPath = yield* fs.realPath(path)
    yield* holdLock(path, realPath)

    const { size, ino } = yield* file.stat
    // A new file, or one whose writer was killed within the header.
    const isUnstarted = size < headerLine.trimEnd().length && headerLine.startsWith(yield* fs.readFileString(path))
    const position = atStart()
    if (!isUnstarted) yield* Stream.runForEach(readEntries(path, position), inspect)
    yield* fs.chmod(realPath, 0o600)
    if (size > position.bytes) {
      yield* file.truncate(position.bytes)
      const tornBytes = Number(size) - position.bytes
      yield* Effect.logWarning(`${tornNotice(path, { ...position, tornBytes })}; the torn line was removed`)
    }

    let length = position.bytes
    const write = (line: Uint8Array) =>
      Effect.gen(function* () {
        const now = yield* fs.stat(realPath)
        if (Number(now.size) !== length || !Equal.equals(now.ino, ino)) {
          return yield* unwritable("something else has changed it")
        }
        // If half a line cannot be taken back, the check above refuses every later entry.
        yield* Effect.tapError(file.writeAll(line), () => Effect.ignore(file.truncate(length)))
        length += line.length
      }).pipe(Effect.mapError(failedTo("write to the replay log")))

    if (position.lacksLineEnd) yield* write(Buffer.from("\n"))
    if (isUnstarted) {
      yield* write(Buffer.from(headerLine))
      // Makes the file's name durable, on the file systems that can sync a folder.
      yield* Effect.ignore(Effect.scoped(Effect.flatMap(fs.open(dirname(realPath)), (folder) => folder.sync)))
    }

    // A service can outlive its scope, and by then the descriptor's number may name another file.
    let isClosed = false
    const inTurn = oneAtATime()
    yield* Effect.addFinalizer(() => inTurn(Effect.sync(() => (isClosed = true))))
    const whileOpen = (use: Effect.Effect<void, ReplayLogError>) =>
      inTurn(Effect.suspend(() => (isClosed ? unwritable("its scope has closed") : use)))

    const sync = whileOpen(Effect.mapError(file.sync, failedTo("write to the replay log")))
    return { ...chainOnto(position.hash, (line) => whileOpen(write(line))), realPath, sync }
  }).pipe(Effect.mapError(failedTo(`open the log ${path}`)))
