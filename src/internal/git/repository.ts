// Every diff is between two trees. The user's repository only names and fills them, through a copy of its index and
// a scratch object store. The text then comes from a blank repository, where no setting or attribute can reach it.
import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { Unjudged } from "../../Verdict.js"
import { enterRoot } from "../node/root.js"
import { asBytes, asText, type Git, gitIn, withoutGitVariables } from "./run.js"

export interface Repository {
  /** In the root, on the user's repository. */
  readonly git: Git
  /** In the blank repository, which sees the same objects. */
  readonly blank: Git
  readonly root: string
  /** The root within its work tree: empty, or ending in a slash. */
  readonly prefix: string
}

// How to find git's helpers, the user's settings (for safe.directory and filters) and a partial clone's remote.
const harmlessVariables = /^GIT_(EXEC_PATH|CONFIG_|SSH|SSL|ASKPASS|TERMINAL_PROMPT|CEILING_|DISCOVERY_)/

// Each of these could hide a change, run a hook or write beside the user's index.
const settings = [
  "core.fsmonitor=false",
  "core.untrackedCache=false",
  "core.ignoreStat=false",
  "core.trustctime=true",
  "core.checkStat=default",
  "core.splitIndex=false",
  "core.safecrlf=false",
  "core.sparseCheckout=false",
  "core.hooksPath=/dev/null",
  "core.useReplaceRefs=false"
]

const copyIndex = Effect.fnUntraced(function* (from: string, to: string) {
  const fs = yield* FileSystem
  // A repository has no index until its first `git add`.
  if (!(yield* fs.exists(from))) return
  // Git rereads a file that is as new as the index, so the copy must not look newer.
  const written = Option.getOrElse((yield* fs.stat(from)).mtime, () => new Date(0))
  const earlier = new Date(Math.max(1000, written.getTime() - 1000))
  yield* fs.copyFile(from, to)
  yield* fs.utimes(to, earlier, earlier)
})

const open = Effect.fnUntraced(function* (repoRoot: string, indexFile: string | undefined) {
  const fs = yield* FileSystem
  const root = enterRoot(repoRoot)
  if (typeof root !== "string") return yield* root
  const env = withoutGitVariables(harmlessVariables)
  const facts = yield* gitIn(root, { ...env, GIT_INDEX_FILE: indexFile })(
    "rev-parse --show-object-format --show-prefix --path-format=absolute --git-path objects --git-path index".split(" ")
  )
  const [format, prefix = "", objects, index = "", ...rest] = asText(facts).split("\n")
  if (rest.length !== 1) {
    return yield* new Unjudged({
      kind: "InvalidOutput",
      reason: "Git needs git 2.31 or later, and a root with no line break in its path"
    })
  }

  const scratch = yield* fs.makeTempDirectoryScoped({ prefix: "pdks-git-" })
  const blank = gitIn(scratch, {
    ...withoutGitVariables(/^GIT_EXEC_PATH$/),
    GIT_DIR: scratch,
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_ATTR_NOSYSTEM: "1",
    HOME: scratch,
    XDG_CONFIG_HOME: scratch
  })
  yield* blank(["init", "--quiet", "--bare", "--template=", `--object-format=${format}`])
  yield* fs.writeFileString(`${scratch}/objects/info/alternates`, `${objects}\n`)
  yield* copyIndex(index, `${scratch}/user-index`)
  const redirected = { ...env, GIT_INDEX_FILE: `${scratch}/user-index`, GIT_OBJECT_DIRECTORY: `${scratch}/objects` }
  return { git: gitIn(root, redirected, settings), blank, root, prefix }
})

/** `indexFile` is the index that a commit in progress uses, when that is not the usual one. */
export const withRepository = <A>(
  repoRoot: string,
  indexFile: string | undefined,
  use: (repository: Repository) => Effect.Effect<A, Unjudged, FileSystem>
): Effect.Effect<A, Unjudged> =>
  open(repoRoot, indexFile).pipe(
    Effect.mapError((error) =>
      error._tag === "Unjudged"
        ? error
        : new Unjudged({ kind: "Spawn", reason: `cannot prepare a diff: ${error.message}` })
    ),
    Effect.flatMap(use),
    Effect.scoped,
    Effect.provide(NodeFileSystem.layer)
  )

/** `shownUnder` is put before every path, for a repository nested in the root. */
export const diffTrees = (
  { git, blank, prefix }: Repository,
  trees: readonly [string, string],
  shownUnder: string = ""
): Effect.Effect<Uint8Array, Unjudged> => {
  const diff = ["diff-tree", "-r", "--no-renames", `--relative=${prefix}`]
  // A partial clone fetches the blobs that it lacks only when they are asked for in the user's repository.
  return git([...diff, "--shortstat", ...trees]).pipe(
    Effect.zipRight(
      blank([...diff, "--patch", `--src-prefix=a/${shownUnder}`, `--dst-prefix=b/${shownUnder}`, ...trees])
    ),
    Effect.map(asBytes)
  )
}
