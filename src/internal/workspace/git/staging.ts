// Brings the copy of the index up to date with the disk.
import * as Effect from "effect/Effect"
import { readdirSync, rmSync, statSync, writeFileSync } from "node:fs"
import type { Unjudged } from "../../../Verdict.js"
import { errorCode } from "../../core/fault.js"
import { unlessUnreadable } from "../../engine/runtime/files.js"
import { enterRoot } from "../../verbs/root.js"
import { asIgnorePattern } from "./hidden.js"
import { type DiskFile, standInsForFiles } from "./largeFiles.js"
import { type Repository, untrackedFiles } from "./repository.js"
import { fromLatin1, endWithNul, splitAtNul } from "./run.js"
import { indexIn, preparing } from "./scratch.js"
import { isAbsent, printIndexInfo, readRawChanges } from "./trees.js"

// The judge writes these files itself. If they were judged, each verdict would depend on the previous one.
const judgeRecords = ["roi.log", "baseline.json", "memory-log.jsonl"].map((name) => `.polydeukes/${name}`)

const updateIndex = ({ git }: Repository, paths: ReadonlyArray<string>, ...options: Array<string>) =>
  paths.length === 0 ? Effect.void : git(["update-index", ...options, "-z", "--stdin"], { stdin: endWithNul(paths) })

interface Listed {
  /** The status letter from `ls-files -v`. It is `?` for an untracked file, which has no mode. */
  readonly flag: string
  readonly mode: string | undefined
  readonly path: string
}

/** Picks out the few entries that need attention: untracked files, submodules, and files with a flag or a conflict. */
const readListing = (listing: string): Array<Listed> =>
  Array.from(
    listing.matchAll(/(?:^|\0)(?!H 1[02])(?:\? |(.) (\d+) \w+ \d\t)([^\0]*)/g),
    ([, flag = "?", mode, path]) => ({
      flag,
      mode,
      path: path!
    })
  )

/** Lists the changes on disk. The index is locked meanwhile, because git may run a filter that could rewrite it. */
const scanOnce = ({ git, prefix, scratch }: Repository, closed: ReadonlyArray<string>) => {
  const others = closed.length === 0 ? [] : ["--", ".", ...closed.map((folder) => `:(exclude,literal)${folder}`)]
  const unlisted = closed.map((folder) => `--exclude=${asIgnorePattern(prefix + folder)}/`)
  // With `-0`, a file in conflict is listed once.
  const changed = ["diff-files", "-0", "--raw", "-z", "--relative", "--no-renames", "--ignore-submodules=dirty"]
  return Effect.acquireUseRelease(
    preparing(() => writeFileSync(`${indexIn(scratch)}.lock`, "")),
    () =>
      Effect.all(
        {
          touched: Effect.map(git([...changed, ...others]), readRawChanges),
          listed: Effect.map(git(["ls-files", "-z", "-v", "--stage", ...untrackedFiles, ...unlisted]), readListing),
          closed: Effect.succeed(closed)
        },
        { concurrency: "unbounded" }
      ),
    () => Effect.sync(() => rmSync(`${indexIn(scratch)}.lock`, { force: true }))
  )
}

/** Finds the unreadable folders that contain the paths for which git was denied permission. */
const closedFolders = ({ prefix, root }: Repository, complaint: string): Array<string> =>
  Array.from(complaint.matchAll(/(?:failed: |; )(?:warning: [a-z ]+')?(.*?)'?: Permission denied/g)).flatMap(
    ([, path]) => {
      const folders = Array.from(path!.matchAll(/\//g), ({ index }) => path!.slice(prefix.length, index))
      return (
        folders.find(
          (folder) =>
            folder !== "" &&
            !unlessUnreadable(() => statSync(`${root}/${folder}/.`) && readdirSync(`${root}/${folder}`))
        ) ?? []
      )
    }
  )

/** Scans again without any folder that cannot be read, such as a database's volume that belongs to another user. */
const scanDisk = (repository: Repository, closed: ReadonlyArray<string> = []): ReturnType<typeof scanOnce> =>
  Effect.catchAll(scanOnce(repository, closed), (error) => {
    const all = [...new Set([...closed, ...closedFolders(repository, error.reason)])]
    return all.length > closed.length ? scanDisk(repository, all) : Effect.fail(error)
  })

/** Lists a folder. The list is empty if the folder is gone or has become a file. */
const namesIn = (folder: string): Array<string> => {
  try {
    return readdirSync(folder)
  } catch (error) {
    if (["ENOENT", "ENOTDIR", "ELOOP"].includes(errorCode(error) ?? "")) return []
    throw error
  }
}

const isSparse = ({ git }: Repository): Effect.Effect<boolean, Unjudged> =>
  // The last value is this package's own override, so the user's value is the one before it.
  Effect.map(
    git(["config", "-z", "--type=bool", "--get-all", "core.sparseCheckout"]),
    (values) => splitAtNul(values).at(-2) === "true"
  )

/** Clears every flag and entry in the index that would stop git from looking at a file. */
const unhide = Effect.fnUntraced(function* (repository: Repository, entries: ReadonlyArray<Listed>) {
  const flagged = (flags: RegExp): Array<string> =>
    entries.filter(({ flag }) => flags.test(flag)).map(({ path }) => path)
  const [assumed, skipped] = [flagged(/[a-z]/), flagged(/s/i)]
  const submodules: Array<string> = []
  const plainFolders: Array<string> = []
  for (const path of new Set(entries.filter(({ mode }) => mode === "160000").map((entry) => entry.path))) {
    const folder = `${repository.root}/${fromLatin1(path)}`
    const names = yield* preparing(() => namesIn(folder))
    // If a link has replaced the submodule, it is not followed, because it could lead back to this repository.
    if (names.includes(".git") && enterRoot(folder) === folder) submodules.push(`${path}/`)
    // Git never looks into a submodule's folder, even if it has lost its repository and holds plain files.
    else if (names.length > 0) plainFolders.push(path)
  }
  yield* updateIndex(repository, assumed, "--no-assume-unchanged")
  yield* updateIndex(repository, skipped, "--no-skip-worktree")
  yield* updateIndex(repository, plainFolders, "--force-remove")
  // A sparse checkout leaves files out without deleting them.
  const mayBeAbsent = new Set(skipped.length > 0 && (yield* isSparse(repository)) ? skipped : [])
  return { submodules, mayBeAbsent, hasChangedIndex: assumed.length + skipped.length + plainFolders.length > 0 }
})

interface Staged {
  /** The folders that cannot be read. */
  readonly closed: ReadonlyArray<string>
  /** The folders that are repositories themselves. Each path ends in a slash. */
  readonly nested: ReadonlyArray<string>
  /** The text files that were too large to add. */
  readonly unread: ReadonlyArray<string>
}

export const stageEverything = (repository: Repository): Effect.Effect<Staged, Unjudged> =>
  Effect.gen(function* () {
    const { git, prefix } = repository
    const first = yield* scanDisk(repository)
    const { submodules, mayBeAbsent, hasChangedIndex } = yield* unhide(repository, first.listed)
    const { closed, touched, listed } = hasChangedIndex ? yield* scanDisk(repository) : first
    const untracked = listed.filter(({ flag }) => flag === "?").map(({ path }) => path)

    const folders = untracked.filter((path) => path.endsWith("/"))
    // A nested repository without a commit cannot be added. Its own diff will show all its files as new, or will report
    // what else is wrong with it.
    const withCommit = yield* Effect.filter(folders, (folder) =>
      Effect.isSuccess(git(["-C", fromLatin1(folder), "rev-parse", "--verify", "HEAD"]))
    )
    const files: Array<DiskFile> = [
      ...touched
        .filter(({ after }) => !isAbsent(after))
        .map(({ path, before, after }) => ({ path, indexed: before, mode: after.mode })),
      ...untracked.filter((path) => !path.endsWith("/") && !judgeRecords.includes(path)).map((path) => ({ path })),
      ...withCommit.map((folder) => ({ path: folder.slice(0, -1) }))
    ]
    const standIns = yield* standInsForFiles(repository, files)
    const deleted = touched.filter(({ path, after }) => isAbsent(after) && !mayBeAbsent.has(path))
    const entries = [...deleted.map(({ path, after }) => [path, after] as const), ...standIns.entries]
    if (entries.length > 0)
      yield* git(["update-index", "-z", "--index-info"], { stdin: printIndexInfo(prefix, entries) })

    const replaced = new Set(standIns.entries.map(([path]) => path))
    const toRead = files.map(({ path }) => path).filter((path) => !replaced.has(path))
    yield* updateIndex(repository, toRead, "--add", "--remove", "--replace")
    return { closed, nested: [...submodules, ...folders].map(fromLatin1), unread: standIns.unread.map(fromLatin1) }
  })
