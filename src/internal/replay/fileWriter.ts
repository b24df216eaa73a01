// Appends to a log file. The calls are synchronous: a trip through the thread pool costs more than a whole judgment.
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import * as fs from "node:fs"
import { dirname } from "node:path"
import { promisify } from "node:util"
import { ensure } from "../core/fault.js"
import { makeChain } from "./chain.js"
import { failedTo, type ReplayLogError, unwritable } from "./error.js"
import { emptyExtent, ensureRegularFile, fileSource, tornNotice } from "./fileReader.js"
import { type Entry, headerLine } from "./format.js"
import { takeLock } from "./lock.js"
import { verifiedEntries } from "./reader.js"
import { immediateWriter, type Writer } from "./writer.js"

export interface FileWriter extends Writer {
  /** `undefined` when the chain is computed and not kept. */
  readonly realPath: string | undefined
  /** Waits until everything appended is on the disk. */
  readonly sync: Effect.Effect<void, ReplayLogError>
}

export const unkeptWriter = (): FileWriter => ({ ...immediateWriter(() => {}), realPath: undefined, sync: Effect.void })

const fsync = promisify(fs.fsync)

const openForAppending = (path: string): number => {
  if (fs.existsSync(path)) ensureRegularFile(path)
  else fs.mkdirSync(dirname(path), { recursive: true })
  return fs.openSync(path, "a", 0o600)
}

/** A new file, or one whose writer, of either version, was killed within the header. */
const isUnstarted = (path: string, size: number): boolean =>
  size < headerLine.trimEnd().length && headerLine.startsWith(fs.readFileSync(path, "utf8").replace(/1$/, "2"))

/** Makes a new file's name durable. */
const syncFolder = async (folder: string): Promise<void> => {
  const handle = await fs.promises.open(folder)
  await handle.sync().finally(() => handle.close())
}

/** Locks, verifies and mends a log, or starts one. `inspect` sees each entry, and can refuse it before any change. */
export const openFileWriter = (
  path: string,
  inspect: (entry: Entry) => ReplayLogError | undefined = () => undefined
): Effect.Effect<FileWriter, ReplayLogError, Scope.Scope> =>
  Effect.gen(function* () {
    const opening = <A>(work: () => A) => Effect.try({ try: work, catch: failedTo(`open the log ${path}`) })
    // A service can outlive its scope, and by then the descriptor's number may name another file.
    let isClosed = false
    const file = yield* Effect.acquireRelease(
      opening(() => openForAppending(path)),
      (descriptor) =>
        Effect.sync(() => {
          isClosed = true
          fs.closeSync(descriptor)
        })
    )
    const realPath = yield* opening(() => fs.realpathSync.native(path))
    yield* Effect.acquireRelease(
      opening(() => takeLock(path, realPath)),
      (release) => Effect.sync(release)
    )

    const { size, ino } = yield* opening(() => fs.fstatSync(file))
    const [chain, extent] = [makeChain(), emptyExtent()]
    const isNew = yield* opening(() => isUnstarted(path, size))
    if (!isNew) {
      yield* Stream.runForEach(verifiedEntries(fileSource(path, extent), chain), ({ entry }) => {
        const refusal = inspect(entry)
        return refusal === undefined ? Effect.void : Effect.fail(refusal)
      })
    }
    if (extent.version === 1) chain.markNewerEntries()

    let length = extent.bytes
    const write = (text: string): void => {
      ensure(!isClosed, "its scope has closed")
      const now = fs.statSync(realPath)
      ensure(now.size === length && now.ino === ino, "something else has changed it")
      const bytes = Buffer.from(text)
      try {
        for (let written = 0; written < bytes.length;) written += fs.writeSync(file, bytes, written)
      } catch (error) {
        // If half a line cannot be taken back, the check above refuses every later entry.
        fs.ftruncateSync(file, length)
        throw error
      }
      length += bytes.length
    }

    yield* opening(() => {
      fs.fchmodSync(file, 0o600)
      if (size > length) fs.ftruncateSync(file, length)
      if (extent.lacksLineEnd) write("\n")
      if (isNew) write(headerLine)
    })
    if (size > extent.bytes) {
      const notice = tornNotice(path, { ...extent, tornBytes: size - extent.bytes })
      yield* Effect.logWarning(`${notice}; the torn line was removed`)
    }
    // Not every file system can sync a folder.
    if (isNew) yield* Effect.promise(() => syncFolder(dirname(realPath)).catch(() => {}))

    const sync = Effect.uninterruptible(Effect.tryPromise({ try: () => fsync(file), catch: unwritable }))
    return { ...immediateWriter(({ text }) => write(`${text}\n`), chain), realPath, sync }
  })
