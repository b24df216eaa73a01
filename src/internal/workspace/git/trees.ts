// Finds, compares and edits git's trees. A commit's id can be used wherever a tree's id is expected.
import * as Effect from "effect/Effect"
import { Unjudged } from "../../../Verdict.js"
import { invalidInput } from "../../verbs/failures.js"
import type { Repository } from "./repository.js"
import { toLatin1, endWithNul } from "./run.js"

export const asId = (output: Effect.Effect<string, Unjudged>): Effect.Effect<string, Unjudged> =>
  Effect.map(output, (text) => text.trim())

export const explainedBy =
  (cause: string) =>
  ({ kind, reason }: Unjudged): Unjudged =>
    new Unjudged({ kind, reason: `${cause}: ${reason}` })

export const resolveRevision = ({ git }: Repository, revision: string): Effect.Effect<string, Unjudged> =>
  asId(git(["rev-parse", "--verify", "--end-of-options", revision])).pipe(
    // `rev-parse --verify` also accepts an exclusion such as `^main`, and prints it with the `^`.
    Effect.filterOrFail(
      (id) => /^[0-9a-f]+$/.test(id),
      () => invalidInput("it is not a single revision")
    ),
    Effect.filterOrFail(
      (id) => !/^0+$/.test(id),
      () => invalidInput("zeros stand for a branch that does not exist; judge a new branch with main...BRANCH")
    ),
    Effect.mapError(explainedBy(`cannot find the revision '${revision}'`))
  )

export const emptyTree = ({ blank }: Repository): Effect.Effect<string, Unjudged> => asId(blank(["mktree"]))

/** Returns `undefined` before the first commit, when `HEAD` names a branch that does not exist yet. */
export const headCommit = (repository: Repository): Effect.Effect<string | undefined, Unjudged> =>
  Effect.gen(function* () {
    const { git, head } = repository
    if (head !== undefined) return head
    const branch = yield* asId(git(["symbolic-ref", "HEAD"]))
    return (yield* git(["for-each-ref", branch])) === "" ? undefined : yield* resolveRevision(repository, "HEAD")
  })

export const stagedTree = ({ git }: Repository): Effect.Effect<string, Unjudged> =>
  // `--missing-ok` is needed because a partial clone may lack the blobs of unchanged files.
  Effect.matchEffect(asId(git(["write-tree", "--missing-ok"])), {
    onSuccess: Effect.succeed,
    onFailure: (error) =>
      Effect.flatMap(git(["ls-files", "--unmerged", ":/"]), (unmerged) => {
        const reason = "the index has unmerged files: resolve and add them first"
        return Effect.fail(unmerged === "" ? error : new Unjudged({ kind: error.kind, reason }))
      })
  })

/** One version of a file. Both fields are all zeros if the file does not exist. */
export interface TreeEntry {
  readonly mode: string
  readonly id: string
}

export interface TreeChange {
  readonly path: string
  readonly before: TreeEntry
  readonly after: TreeEntry
}

export const isAbsent = ({ mode }: TreeEntry): boolean => mode === "000000"

export const isRegularFile = ({ mode }: TreeEntry): boolean => mode.startsWith("100")

/** Reads what git prints under `--raw -z`. */
export const readRawChanges = (output: string): Array<TreeChange> =>
  Array.from(output.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]*)\0/g), (fields) => ({
    path: fields[5]!,
    before: { mode: fields[1]!, id: fields[3]! },
    after: { mode: fields[2]!, id: fields[4]! }
  }))

export type TreePair = readonly [from: string, to: string]

export const diffTreeArguments = ({ prefix }: Repository): Array<string> => [
  "diff-tree",
  "-r",
  "--no-renames",
  `--relative=${prefix}`
]

/** Lists the changes between two trees. Paths are relative to the root, and changes outside the root are left out. */
export const changesBetween = (repository: Repository, trees: TreePair): Effect.Effect<Array<TreeChange>, Unjudged> =>
  Effect.map(repository.blank([...diffTreeArguments(repository), "--raw", "-z", ...trees]), readRawChanges)

/** Makes a partial clone fetch the blobs that a diff needs. Only a command in the user's repository can do that. */
export const fetchBlobs = ({ git, isPartialClone }: Repository, trees: TreePair): Effect.Effect<unknown, Unjudged> =>
  isPartialClone ? git(["diff-tree", "-r", "--no-renames", "--shortstat", ...trees]) : Effect.void

/** Pairs of a root-relative path and its entry. */
export type TreeEntries = ReadonlyArray<readonly [string, TreeEntry]>

/** Formats the entries as input for `update-index --index-info`. */
export const printIndexInfo = (prefix: string, entries: TreeEntries): string =>
  endWithNul(entries.map(([path, { mode, id }]) => `${mode} ${id}\t${toLatin1(prefix)}${path}`))

/** Makes a copy of the tree in which these entries are replaced. */
export const withEntries = (
  { blank, prefix }: Repository,
  tree: string,
  entries: TreeEntries
): Effect.Effect<string, Unjudged> =>
  Effect.gen(function* () {
    if (entries.length === 0) return tree
    yield* blank(["read-tree", tree])
    yield* blank(["update-index", "-z", "--index-info"], { stdin: printIndexInfo(prefix, entries) })
    return yield* asId(blank(["write-tree", "--missing-ok"]))
  })
