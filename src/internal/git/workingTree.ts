import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import { Unjudged } from "../../Verdict.js"
import { diffTrees, type Repository, withRepository } from "./repository.js"
import { asText } from "./run.js"
import { headTree, stagedTree } from "./trees.js"

// The judge writes these itself, so judging them would make each verdict depend on the last.
const judgeRecords = ["roi.log", "baseline.json", "memory-log.jsonl"].map((name) => `.polydeukes/${name}`)

const records = (output: string): Array<string> => output.split("\0").slice(0, -1)

/** Brings the copy of the index up to date with the disk, and gives the folders that may be repositories. */
const stageEverything = Effect.fnUntraced(function* ({ git, prefix, root }: Repository) {
  const list = (...options: Array<string>) => Effect.map(git(["ls-files", "-z", ...options]), records)
  const update = (paths: ReadonlyArray<string>, ...options: Array<string>) =>
    paths.length === 0
      ? Effect.void
      : git(["update-index", ...options, "-z", "--stdin"], paths.map((path) => `${path}\0`).join(""))

  const entries = (yield* list("-v", "--stage")).map((entry) => ({ entry, path: entry.slice(entry.indexOf("\t") + 1) }))
  const marked = (mark: RegExp): Array<string> =>
    entries.filter(({ entry }) => mark.test(entry)).map(({ path }) => path)
  const skipped = marked(/^[Ss]/)
  // Both flags tell git not to look at a file.
  yield* update(marked(/^[a-z]/), "--no-assume-unchanged")
  yield* update(skipped, "--no-skip-worktree")

  const deleted = new Set(yield* list("--deleted"))
  // A sparse checkout leaves files out without deleting them.
  const leftOut = new Set(skipped.filter((path) => deleted.has(path)))
  const changed = [...new Set(yield* list("--modified"))].filter((path) => !leftOut.has(path))
  yield* update(
    changed.filter((path) => deleted.has(path)),
    "--force-remove"
  )
  yield* update(
    changed.filter((path) => !deleted.has(path)),
    "--add",
    "--remove",
    "--replace"
  )

  const untracked = (yield* list("--others", "--exclude-per-directory=.gitignore")).filter(
    (path) => !judgeRecords.includes(path)
  )
  if (prefix !== "" && entries.length + untracked.length === 0) {
    return yield* new Unjudged({ kind: "InvalidInput", reason: `git sees no file in ${root}: it is empty or ignored` })
  }
  yield* update(
    untracked.map((path) => path.replace(/\/$/, "")),
    "--add",
    "--replace"
  )
  return [...marked(/^. 160000 /).map((path) => `${path}/`), ...untracked.filter((path) => path.endsWith("/"))]
})

/** A submodule or nested repository adds its own uncommitted changes, which the outer one cannot see. */
export const diffWorkingTree = (root: string, shownUnder: string = ""): Effect.Effect<Uint8Array, Unjudged> =>
  withRepository(root, undefined, (repository) =>
    Effect.gen(function* () {
      const fs = yield* FileSystem
      const head = yield* headTree(repository)
      const nested = yield* stageEverything(repository)
      const diffs = [yield* diffTrees(repository, [head, yield* stagedTree(repository)], shownUnder)]
      for (const folder of new Set(nested.map(asText))) {
        // When in doubt, let git try the folder and say what is wrong with it.
        const isCheckedOut = yield* Effect.orElseSucceed(fs.exists(`${repository.root}/${folder}.git`), () => true)
        if (isCheckedOut) diffs.push(yield* diffWorkingTree(`${repository.root}/${folder}`, shownUnder + folder))
      }
      return Buffer.concat(diffs)
    })
  )
