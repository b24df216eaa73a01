// Appends to a log file. The calls are synchronous, because a trip through the thread pool costs more than a judgment.
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import * as fs from "node:fs"
import { dirname } from "node:path"
import { promisify } from "node:util"
import { ensure } from "../core/fault.js"
import { registerOpenLog } from "../workspace/store/openLogs.js"
import { makeChain } from "./chain.js"
import { failedTo, type ReplayLogError, unwritable } from "./error.js"
import { emptyLogFileInfo, ensureRegularFile, fileSource, tornNotice } from "./fileReader.js"
import { type LogEntry, headerLine } from "./format.js"
import { takeLogLock } from "./lock.js"
import { verifiedEntries } from "./reader.js"
import { immediateWriter, type Writer } from "./writer.js"

export interface FileWriter extends Writer {
  /** The file's path with links resolved. It is `undefined` if the chain is only computed, and not written anywhere. */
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

/** Whether the file is new, or its writer was killed before it had finished the header of any version. */
const isUnstarted = (path: string, size: number): boolean =>
  size < headerLine.trimEnd().length && headerLine.startsWith(fs.readFileSync(path, "utf8").replace(/\d$/, ""))

/** Makes a new file's name durable. */
const syncFolder = async (folder: string): Promise<void> => {
  const handle = await fs.promises.open(folder)
  await handle.sync().finally(() => handle.close())
}

/**
 * Opens a log for appending, or starts a new one. It locks the log, verifies it, and removes an unfinished last line.
 * `inspect` sees each entry, and can refuse the log before anything is changed.
 */
export const openFileWriter = (
  path: string,
  inspect: (entry: LogEntry) => ReplayLogError | undefined = () => undefined
): Effect.Effect<FileWriter, ReplayLogError, Scope.Scope> =>
  Effect.gen(function* () {
    const opening = <A>(work: () => A) => Effect.try({ try: work, catch: failedTo(`open the log ${path}`) })
    // A service can be used after its scope has closed, when the descriptor's number may belong to another file.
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
      opening(() => takeLogLock(path, realPath)),
      (release) => Effect.sync(release)
    )

    yield* registerOpenLog(realPath)

    const { size, ino } = yield* opening(() => fs.fstatSync(file))
    const [chain, info] = [makeChain(), emptyLogFileInfo()]
    const isNew = yield* opening(() => isUnstarted(path, size))
    if (!isNew) {
      yield* Stream.runForEach(verifiedEntries(fileSource(path, info), chain), ({ entry }) => {
        const refusal = inspect(entry)
        return refusal === undefined ? Effect.void : Effect.fail(refusal)
      })
    }

    let length = info.bytes
    const write = (text: string): void => {
      ensure(!isClosed, "its scope has closed")
      const now = fs.statSync(realPath)
      ensure(now.size === length && now.ino === ino, "something else has changed it")
      const bytes = Buffer.from(text)
      try {
        for (let written = 0; written < bytes.length;) written += fs.writeSync(file, bytes, written)
      } catch (error) {
        // The partial line is removed. If that fails too, the size check above refuses every later entry.
        fs.ftruncateSync(file, length)
        throw error
      }
      length += bytes.length
    }

    yield* opening(() => {
      fs.fchmodSync(file, 0o600)
      if (size > length) fs.ftruncateSync(file, length)
      if (info.lacksLineEnd) write("\n")
      if (isNew) write(headerLine)
    })
    if (size > info.bytes) {
      const notice = tornNotice(path, { ...info, tornBytes: size - info.bytes })
      yield* Effect.logWarning(`${notice}; the unfinished line was removed`)
    }
    // A failure is ignored, because not every file system can sync a folder.
    if (isNew) yield* Effect.promise(() => syncFolder(dirname(realPath)).catch(() => {}))

    const sync = Effect.uninterruptible(Effect.tryPromise({ try: () => fsync(file), catch: unwritable }))
    return { ...immediateWriter(({ text }) => write(`${text}\n`), chain), realPath, sync }
  })
