// Every diff is made between two trees. The user's repository is used only to find or build those trees, through a copy
// of its index and a temporary object store. The patch text then comes from a blank repository, where none of the
// user's settings or attributes can affect it.
import * as Effect from "effect/Effect"
import { existsSync } from "node:fs"
import { dirname } from "node:path"
import { Unjudged } from "../../../Verdict.js"
import { invalidInput } from "../../verbs/failures.js"
import { enterRoot } from "../../verbs/root.js"
import { fromLatin1, type Git, gitIn, type GitPlace } from "./run.js"
import { indexIn, makeScratch, preparing, readIndex } from "./scratch.js"
import { blankVariables, readGitSettings, userVariables } from "./settings.js"

export interface Repository {
  /** Runs git in the root, on the user's repository. */
  readonly git: Git
  /** Runs git in the blank repository, which can read the same objects. */
  readonly blank: Git
  readonly blankPlace: GitPlace
  readonly root: string
  /** The root's path within its work tree. It is empty or ends in a slash. */
  readonly prefix: string
  readonly gitDir: string
  /** The commit that `HEAD` named when the repository was opened, if it named one. */
  readonly head: string | undefined
  readonly scratch: string
  readonly isInWorkTree: boolean
  readonly isPartialClone: boolean
}

/** Which index to start from. A commit in progress can have its own index, which git names to its hooks. */
export type IndexChoice = "usual" | "committing"

/**
 * The options that make `ls-files` list untracked files. A `.gitignore` is listed even if it is ignored. Otherwise a
 * new one could hide both itself and its folder.
 */
export const untrackedFiles: ReadonlyArray<string> = [
  "--others",
  "--exclude-per-directory=.gitignore",
  "--exclude=!.gitignore"
]

const noSuchRevision = 1

const readLayout = Effect.fnUntraced(function* (root: string, choice: IndexChoice) {
  const named = choice === "committing" ? process.env.GIT_INDEX_FILE : undefined
  // Git tells a hook about the usual index as `.git/index`. In a submodule that path does not exist, so it is dropped.
  const env = { ...userVariables(), GIT_INDEX_FILE: named === "" || named === ".git/index" ? undefined : named }
  const questions = [
    "rev-parse --is-inside-work-tree --show-object-format --path-format=absolute --git-dir",
    "--git-path objects --git-path shallow --git-path index --show-prefix --quiet --verify HEAD"
  ]
  const output = yield* gitIn({ cwd: root, env })(questions.join(" ").split(" "), { accept: [noSuchRevision] })
  const head = /(?<=\n)[0-9a-f]{40,64}(?=\n$)/.exec(output)?.[0]
  const lines = fromLatin1(output).split("\n")
  if (lines.length !== (head === undefined ? 8 : 9)) {
    const reason = "Git needs git 2.31 or later, and a root with no line break in its path"
    return yield* Effect.fail(new Unjudged({ kind: "InvalidOutput", reason }))
  }
  const [inWorkTree, objectFormat = "", gitDir = "", objects = "", shallow = "", index = "", prefix = ""] = lines
  // In a hook of another repository, such as a superproject, the variable names that repository's index.
  const isForeign = dirname(index) !== gitDir && existsSync(`${dirname(index)}/HEAD`)
  const indexPath = isForeign ? `${gitDir}/index` : index
  return { isInWorkTree: inWorkTree === "true", objectFormat, gitDir, head, objects, shallow, indexPath, prefix }
})

const open = Effect.fnUntraced(function* (repoRoot: string, choice: IndexChoice) {
  const root = enterRoot(repoRoot)
  if (typeof root !== "string") return yield* Effect.fail(root)
  const [layout, { env, options, isPartialClone }] = yield* Effect.all(
    [readLayout(root, choice), readGitSettings(gitIn({ cwd: root, env: userVariables() }))],
    { concurrency: "unbounded" }
  )
  const index = yield* preparing(() => readIndex(layout.indexPath))
  const scratch = yield* makeScratch({ ...layout, index })
  const redirected = {
    GIT_INDEX_FILE: indexIn(scratch),
    GIT_OBJECT_DIRECTORY: `${scratch}/objects`,
    // Grafts are turned off, because one could take commits out of a range.
    GIT_GRAFT_FILE: `${scratch}/no-grafts`
  }
  const git = gitIn({ cwd: root, env: { ...userVariables(), ...env, ...redirected }, options })
  const blankPlace = { cwd: scratch, env: blankVariables(scratch) }
  return { ...layout, git, blank: gitIn(blankPlace), blankPlace, root, scratch, isPartialClone }
})

export const withRepository = <A>(
  repoRoot: string,
  choice: IndexChoice,
  use: (repository: Repository) => Effect.Effect<A, Unjudged>
): Effect.Effect<A, Unjudged> => Effect.scoped(Effect.flatMap(open(repoRoot, choice), use))

/** Refuses a root in which git sees no file. If git ignores the root, every diff would be empty and so be Upheld. */
export const ensureRootIsSeen = ({ git, prefix, root }: Repository): Effect.Effect<void, Unjudged> =>
  Effect.gen(function* () {
    if (prefix === "" || (yield* git(["ls-files"])) !== "") return
    if ((yield* git(["ls-files", ...untrackedFiles])) !== "") return
    return yield* Effect.fail(invalidInput(`git sees no file in ${root}: it is empty or ignored`))
  })
