// Every diff is between two trees. The user's repository only names and fills them, through a copy of its index and
// a scratch object store. The text then comes from a blank repository, where no setting or attribute can reach it.
import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { dirname } from "node:path"
import { Unjudged } from "../../../Verdict.js"
import { enterRoot } from "../../verbs/root.js"
import { parseRoot } from "../../verbs/requests.js"
import { asBytes, asText, type Git, gitIn, withoutGitVariables } from "./run.js"

export interface Repository {
  /** In the root, on the user's repository. */
  readonly git: Git
  /** In the blank repository, which sees the same objects. */
  readonly blank: Git
  readonly root: string
  /** The root within its work tree: empty, or ending in a slash. */
  readonly prefix: string
  readonly isInWorkTree: boolean
}

/** A commit in progress can have an index of its own, which its hooks are told of. */
type Index = "usual" | "committing"

/** For `ls-files`. A `.gitignore` is listed even if it is ignored, or a new one could hide itself with its folder. */
export const untrackedFiles: ReadonlyArray<string> = [
  "--others",
  "--exclude-per-directory=.gitignore",
  "--exclude=!.gitignore"
]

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
  "core.useReplaceRefs=false",
  // On macOS, names that differ in case really are one file.
  ...(process.platform === "darwin" ? [] : ["core.ignoreCase=false"])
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

const open = Effect.fnUntraced(function* (repoRoot: string, which: Index) {
  const fs = yield* FileSystem
  const root = enterRoot(yield* parseRoot(repoRoot))
  if (typeof root !== "string") return yield* root
  const env = withoutGitVariables(harmlessVariables)
  const named = which === "committing" ? process.env.GIT_INDEX_FILE : undefined
  // `.git/index` is how a hook is told of the usual one, though in a submodule that is no path.
  const facts = yield* gitIn(root, {
    ...env,
    GIT_INDEX_FILE: named === "" || named === ".git/index" ? undefined : named
  })([
    ..."rev-parse --show-object-format --is-inside-work-tree --show-prefix".split(" "),
    ..."--path-format=absolute --git-dir --git-path objects --git-path index".split(" ")
  ])
  const [format, inWorkTree, prefix = "", gitDir, objects, index = "", ...rest] = asText(facts).split("\n")
  if (rest.length !== 1) {
    return yield* new Unjudged({
      kind: "InvalidOutput",
      reason: "Git needs git 2.31 or later, and a root with no line break in its path"
    })
  }

  // A hook of another repository, such as a superproject, names an index in that one's git folder.
  const isForeign = dirname(index) !== gitDir && (yield* fs.exists(`${dirname(index)}/HEAD`))

  // Git lists nothing below a `.git`, which matters when TMPDIR is in the work tree.
  const scratch = `${yield* fs.realPath(yield* fs.makeTempDirectoryScoped({ prefix: "pdks-git-" }))}/.git/blank`
  yield* fs.makeDirectory(scratch, { recursive: true })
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
  yield* copyIndex(isForeign ? `${gitDir}/index` : index, `${scratch}/user-index`)
  const redirected = { ...env, GIT_INDEX_FILE: `${scratch}/user-index`, GIT_OBJECT_DIRECTORY: `${scratch}/objects` }
  const git = gitIn(root, redirected, settings)
  if (prefix !== "" && (yield* git(["ls-files"])) === "" && (yield* git(["ls-files", ...untrackedFiles])) === "") {
    return yield* new Unjudged({ kind: "InvalidInput", reason: `git sees no file in ${root}: it is empty or ignored` })
  }
  return { git, blank, root, prefix, isInWorkTree: inWorkTree === "true" }
})

export const withRepository = <A>(
  repoRoot: string,
  index: Index,
  use: (repository: Repository) => Effect.Effect<A, Unjudged, FileSystem>
): Effect.Effect<A, Unjudged> =>
  open(repoRoot, index).pipe(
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
