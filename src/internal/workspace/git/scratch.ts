// A temporary blank repository that can read the user's objects. Everything that git writes for a diff goes there.
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import * as fs from "node:fs"
import { tmpdir } from "node:os"
import { join, resolve } from "node:path"
import { Unjudged } from "../../../Verdict.js"

/** Runs synchronous file operations. For these few small files they are quicker than the thread pool. */
export const preparing = <A>(work: () => A): Effect.Effect<A, Unjudged> =>
  Effect.try({
    try: work,
    catch: (error) => new Unjudged({ kind: "Spawn", reason: `cannot prepare a diff: ${(error as Error).message}` })
  })

interface IndexCopy {
  readonly bytes: Buffer
  readonly writtenAtSeconds: number
}

/** Returns `undefined` if there is no index, as is the case until the first `git add`. */
export const readIndex = (path: string): IndexCopy | undefined => {
  const stats = fs.statSync(path, { throwIfNoEntry: false })
  return stats && { bytes: fs.readFileSync(path), writtenAtSeconds: Math.max(1, Math.floor(stats.mtimeMs / 1000)) }
}

interface Borrowed {
  readonly objectFormat: string
  readonly objects: string
  /** The file that lists where a shallow clone's history stops. */
  readonly shallow: string
  readonly index: IndexCopy | undefined
}

export const indexIn = (scratch: string): string => `${scratch}/user-index`

const fill = (scratch: string, { objectFormat, objects, shallow, index }: Borrowed): void => {
  for (const folder of ["objects/info", "refs"]) fs.mkdirSync(join(scratch, folder), { recursive: true })
  // In a `pre-receive` hook, the pushed objects are still in a separate quarantine folder.
  const quarantine = process.env.GIT_QUARANTINE_PATH
  const files = {
    HEAD: "ref: refs/heads/none",
    config: [
      "[core]\nrepositoryFormatVersion = 1\nbare = true\nlooseCompression = 0",
      // Git treats any file above this size as binary, whatever it holds.
      "bigFileThreshold = 512m",
      `[extensions]\nobjectFormat = ${objectFormat}`,
      "[user]\nname = polydeukes\nemail = polydeukes@localhost"
    ].join("\n"),
    "objects/info/alternates": quarantine ? `${objects}\n${resolve(quarantine)}` : objects
  }
  for (const [name, text] of Object.entries(files)) fs.writeFileSync(join(scratch, name), `${text}\n`)
  if (fs.existsSync(shallow)) fs.copyFileSync(shallow, join(scratch, "shallow"))
  if (index === undefined) return
  fs.writeFileSync(indexIn(scratch), index.bytes)
  // Git reads a file again if it is as new as the index. The copy keeps the original's time so that git still does.
  fs.utimesSync(indexIn(scratch), index.writtenAtSeconds, index.writtenAtSeconds)
}

/** Makes the blank repository and returns its folder. The folder is removed when the scope closes. */
export const makeScratch = (borrowed: Borrowed): Effect.Effect<string, Unjudged, Scope.Scope> =>
  Effect.acquireRelease(
    preparing(() => fs.mkdtempSync(join(fs.realpathSync(tmpdir()), "pdks-git-"))),
    (folder) => Effect.sync(() => fs.rmSync(folder, { recursive: true, force: true }))
  ).pipe(
    // Git never lists files below a `.git`, so the repository stays out of the diff even if TMPDIR is in the work tree.
    Effect.map((folder) => `${folder}/.git/blank`),
    Effect.tap((scratch) => preparing(() => fill(scratch, borrowed)))
  )
