import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import { Unjudged } from "../../../Verdict.js"
import { enterRoot } from "../../verbs/root.js"
import { diffTrees, type Repository, untrackedFiles, withRepository } from "./repository.js"
import { asText } from "./run.js"
import { headTree, stagedTree } from "./trees.js"

// The judge writes these itself, so judging them would make each verdict depend on the last.
const judgeRecords = ["roi.log", "baseline.json", "memory-log.jsonl"].map((name) => `.polydeukes/${name}`)

const records = (output: string): Array<string> => output.split("\0").slice(0, -1)

const isSparse = ({ git }: Repository): Effect.Effect<boolean, Unjudged> =>
  // The last value is the override that every call carries.
  Effect.map(
    git(["config", "-z", "--type=bool", "--get-all", "core.sparseCheckout"]),
    (values) => records(values).at(-2) === "true"
  )

/** Nothing, for a folder that is gone or has become a file. */
const namesIn = (folder: string): Effect.Effect<ReadonlyArray<string>, Unjudged, FileSystem> =>
  Effect.flatMap(FileSystem, (fs) => fs.readDirectory(folder)).pipe(
    Effect.catchAll((error) =>
      error._tag === "SystemError" && (error.reason === "NotFound" || error.reason === "BadResource")
        ? Effect.succeed([])
        : new Unjudged({ kind: "InvalidInput", reason: `cannot read ${folder}: ${error.description}` })
    )
  )

/** Brings the copy of the index up to date with the disk, and gives the folders that are repositories themselves. */
const stageEverything = Effect.fnUntraced(function* (repository: Repository) {
  const { git, root } = repository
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

  const submodules: Array<string> = []
  for (const path of new Set(marked(/^. 160000 /))) {
    const folder = `${root}/${asText(path)}`
    const names = yield* namesIn(folder)
    // A link in its place is not followed: it could lead back here.
    if (names.includes(".git") && enterRoot(folder) === folder) submodules.push(`${path}/`)
    // Git never looks into a submodule's folder, even one that has lost its repository and holds plain files.
    else if (names.length > 0) yield* update([path], "--force-remove")
  }

  const deleted = new Set(yield* list("--deleted"))
  // A sparse checkout leaves files out without deleting them.
  const absent = skipped.filter((path) => deleted.has(path))
  const leftOut = new Set(absent.length > 0 && (yield* isSparse(repository)) ? absent : [])
  const unmerged = marked(/^. \d+ \w+ [1-3]\t/)
  const changed = [...new Set([...(yield* list("--modified")), ...unmerged])].filter((path) => !leftOut.has(path))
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

  const untracked = (yield* list(...untrackedFiles)).filter((path) => !judgeRecords.includes(path))
  const nested = untracked.filter((path) => path.endsWith("/"))
  // One with no commit cannot be added. Its own diff has all its files as new, or says what else is wrong with it.
  const withCommit = yield* Effect.filter(nested, (folder) =>
    Effect.isSuccess(git(["-C", asText(folder), "rev-parse", "--verify", "HEAD"]))
  )
  yield* update(
    [...untracked.filter((path) => !path.endsWith("/")), ...withCommit.map((folder) => folder.slice(0, -1))],
    "--add",
    "--replace"
  )
  return [...submodules, ...nested].map(asText)
})

/** A submodule or nested repository adds its own uncommitted changes, which the outer one cannot see. */
export const diffWorkingTree = (root: string, shownUnder: string = ""): Effect.Effect<Uint8Array, Unjudged> =>
  withRepository(root, "usual", (repository) =>
    Effect.gen(function* () {
      // From a submodule whose `.git` is damaged, git finds the outer repository again.
      if (!repository.isInWorkTree || (shownUnder !== "" && repository.prefix !== "")) {
        return yield* new Unjudged({ kind: "InvalidInput", reason: `git finds no work tree at ${repository.root}` })
      }
      const head = yield* headTree(repository)
      const nested = yield* stageEverything(repository)
      const diffs = [yield* diffTrees(repository, [head, yield* stagedTree(repository)], shownUnder)]
      for (const folder of nested)
        diffs.push(yield* diffWorkingTree(`${repository.root}/${folder}`, shownUnder + folder))
      return Buffer.concat(diffs)
    })
  )
