// The look-ups that evidence needs. Node's own `FileSystem` sends each one through the thread pool and builds an error
// for every missing file, which costs more than the judgment. So for that service alone, the usual cases are answered
// here at once. Every other case, and every other service, goes through `FileSystem`, which also words the failures.
import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import type { PlatformError } from "@effect/platform/Error"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Stream from "effect/Stream"
import { lstatSync, readFileSync, realpathSync } from "node:fs"
import type { Unjudged } from "../../../Verdict.js"
import { errorCode } from "../../core/fault.js"
import { maxBytes } from "../../core/limits.js"
import { invalidInput } from "../../verbs/failures.js"

export interface Disk {
  readonly realRoot: (root: string) => Effect.Effect<string, Unjudged>
  /** `undefined` for what is no link, or is not there. */
  readonly linkTarget: (path: string) => Effect.Effect<string | undefined, Unjudged>
  /** `undefined` when there is certainly no such file. Of one past the size limit, only the start is read. */
  readonly read: (file: string) => Effect.Effect<Contents | undefined, Unjudged>
}

export interface Contents {
  readonly bytes: Uint8Array
  readonly isWhole: boolean
}

/** Git looks this far for a NUL, to tell a binary file. */
export const sniffedBytes: number = 8000

// Effect 3 gives the reason as a word, and Effect 4 as a tagged value.
export const isNotFound = (error: PlatformError): boolean => {
  const reason: unknown = "reason" in error && error.reason
  return reason === "NotFound" || Predicate.isTagged(reason, "NotFound")
}

const failure = (what: string, { cause, message }: PlatformError): Effect.Effect<never, Unjudged> =>
  Effect.fail(invalidInput(`cannot ${what}: ${cause instanceof Error ? cause.message : message}`))

const contentsOf = Effect.fnUntraced(function* (fs: FileSystem, file: string) {
  const { size, type } = yield* fs.stat(file)
  if (type !== "File") return "irregular"
  if (size <= maxBytes) return { bytes: yield* fs.readFile(file), isWhole: true }
  const head = yield* Stream.runHead(fs.stream(file, { chunkSize: sniffedBytes }))
  return { bytes: head._tag === "Some" ? head.value : new Uint8Array(), isWhole: false }
})

const throughService = (fs: FileSystem): Disk => ({
  realRoot: (root) => Effect.catchAll(fs.realPath(root), (error) => failure(`enter the root ${root}`, error)),
  linkTarget: (path) =>
    Effect.catchAll(fs.readLink(path), (error) =>
      isNotFound(error) || errorCode(error.cause) === "EINVAL"
        ? Effect.succeed(undefined)
        : failure(`read ${path}`, error)
    ),
  read: (file) =>
    Effect.matchEffect(contentsOf(fs, file), {
      onSuccess: (contents) =>
        contents === "irregular"
          ? Effect.fail(invalidInput(`${file} is not a regular file`))
          : Effect.succeed(contents),
      onFailure: (error) => (isNotFound(error) ? Effect.succeed(undefined) : failure(`read ${file}`, error))
    })
})

const unusual = Symbol("unusual")

const answering =
  <A>(atOnce: (path: string) => A | typeof unusual, otherwise: (path: string) => Effect.Effect<A, Unjudged>) =>
  (path: string): Effect.Effect<A, Unjudged> =>
    Effect.suspend(() => {
      try {
        const answer = atOnce(path)
        return answer === unusual ? otherwise(path) : Effect.succeed(answer)
      } catch {
        // The service meets the same error, and reports it.
        return otherwise(path)
      }
    })

const entryAt = (path: string) => lstatSync(path, { throwIfNoEntry: false })

// Reading more at once would stall the event loop.
const largestReadAtOnce = 1024 * 1024

const withShortcuts = (service: Disk): Disk => ({
  realRoot: answering((root) => realpathSync.native(root), service.realRoot),
  linkTarget: answering((path) => (entryAt(path)?.isSymbolicLink() ? unusual : undefined), service.linkTarget),
  read: answering((file) => {
    const entry = entryAt(file)
    if (entry === undefined) return undefined
    return entry.isFile() && entry.size <= largestReadAtOnce ? { bytes: readFileSync(file), isWhole: true } : unusual
  }, service.read)
})

const disks = new WeakMap<FileSystem, Disk>()

// Each build of Node's layer is a new object with the same functions.
const diskFor = (fs: FileSystem): Effect.Effect<Disk> =>
  Effect.map(Effect.provide(FileSystem, NodeFileSystem.layer), (node) => {
    const isNodes = (["realPath", "readLink", "stat", "readFile"] as const).every((name) => fs[name] === node[name])
    const made = isNodes ? withShortcuts(throughService(fs)) : throughService(fs)
    disks.set(fs, made)
    return made
  })

export const currentDisk: Effect.Effect<Disk, never, FileSystem> = Effect.flatMap(FileSystem, (fs) => {
  const known = disks.get(fs)
  return known === undefined ? diskFor(fs) : Effect.succeed(known)
})
