// Node has no file lock. This one is a folder, LOG.lock, around one empty folder whose name identifies the writer.
// It is taken by a rename, which succeeds only onto nothing or an empty folder, so there is always one winner. A dead
// writer is evicted by its own name, which cannot remove a successor. And git sees no empty folder.
import type { PlatformError } from "@effect/platform/Error"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Option from "effect/Option"
import type * as Scope from "effect/Scope"
import { randomBytes } from "node:crypto"
import { hostname } from "node:os"
import { ReplayLogError } from "./error.js"

const attempts = 5

/** What Linux knows of a process. The start time tells it from a later one with the same id. */
const inspect = (pid: number) =>
  Effect.flatMap(FileSystem, (fs) => fs.readFileString(`/proc/${pid}/stat`)).pipe(
    Effect.map((stat) => stat.slice(stat.lastIndexOf(")") + 2).split(" ")),
    Effect.map((fields) => ({ isZombie: fields[0] === "Z", startedAt: fields[19] })),
    Effect.option
  )

const exists = (pid: number): boolean => {
  try {
    return process.kill(pid, 0)
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ESRCH"
  }
}

/** Who holds the lock, or `undefined` if that process has certainly ended. */
const describeHolder = Effect.fnUntraced(function* (lock: string, owner: string) {
  const [, pid, startedAt, host] = /^(\d+)-(\d*)-\w+@(.*)$/.exec(owner) ?? []
  if (host !== encodeURIComponent(hostname())) return `a process on another host; if it has ended, remove ${lock}`
  const hasEnded = Option.match(yield* inspect(Number(pid)), {
    onNone: () => !exists(Number(pid)),
    onSome: (now) => now.isZombie || (startedAt !== "" && now.startedAt !== startedAt)
  })
  return hasEnded ? undefined : `process ${pid}; a log takes one writer at a time`
})

/** Holds the lock of the log at `realPath` until the scope closes. */
export const holdLock: (
  path: string,
  realPath: string
) => Effect.Effect<void, PlatformError | ReplayLogError, FileSystem | Scope.Scope> = Effect.fnUntraced(function* (
  path,
  realPath
) {
  const fs = yield* FileSystem
  const startedAt = Option.getOrUndefined(yield* inspect(process.pid))?.startedAt ?? ""
  const nonce = randomBytes(6).toString("hex")
  const self = `${process.pid}-${startedAt}-${nonce}@${encodeURIComponent(hostname())}`
  const lock = `${realPath}.lock`
  const draft = `${lock}-${nonce}`
  const remove = (folder: string) => fs.remove(folder, { recursive: true, force: true })

  // A lock that cannot be removed is evicted once this process has ended.
  const release = Effect.whenEffect(fs.rename(lock, draft), fs.exists(`${lock}/${self}`))
  yield* Effect.addFinalizer(() => Effect.ignore(Effect.zipRight(release, remove(draft))))
  yield* fs.makeDirectory(`${draft}/${self}`, { recursive: true })

  for (let attempt = 1; ; attempt++) {
    const taken = yield* Effect.either(fs.rename(draft, lock))
    if (Either.isRight(taken)) return
    if (attempt === attempts) return yield* taken.left
    // Its holder may have just let go. Any lasting fault is reported by the last rename.
    for (const owner of yield* Effect.orElseSucceed(fs.readDirectory(lock), () => [])) {
      const holder = yield* describeHolder(lock, owner)
      if (holder === undefined) yield* remove(`${lock}/${owner}`)
      else return yield* new ReplayLogError({ kind: "Locked", reason: `${path} is being written by ${holder}` })
    }
  }
}, Effect.uninterruptible)
