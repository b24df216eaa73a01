// Reads all of a repository that a command can change and a rule can care about, apart from its files.
import * as Effect from "effect/Effect"
import { existsSync } from "node:fs"
import type { Unjudged } from "../../../../Verdict.js"
import type { GitState, RepositoryPlace } from "../../store/format.js"
import { fromLatin1, type Git, splitAtNul, toLatin1 } from "../run.js"
import { isAbsent, readRawChanges, type TreeEntry } from "../trees.js"
import { asLines, linesOf } from "./access.js"
import { textOfFile } from "../../service/files.js"

/** With reftable these are refs and not files, so they are read and written only through git. */
export const operationRefs: ReadonlyArray<string> = [
  "CHERRY_PICK_HEAD",
  "REVERT_HEAD",
  "REBASE_HEAD",
  "MERGE_AUTOSTASH",
  "AUTO_MERGE",
  "BISECT_HEAD",
  "BISECT_EXPECTED_REV"
]

export const isBranch = (head: string): boolean => head.startsWith("refs/")

/** There is none before a branch's first commit. */
export const commitOf = ({ head, refs }: Pick<GitState, "head" | "refs">): string | undefined =>
  isBranch(head) ? refs[head] : head

export const emptyTreeOf = (git: Git): Effect.Effect<string, Unjudged> =>
  Effect.map(git(["hash-object", "-t", "tree", "--stdin"]), (output) => output.trim())

const baseNames = ["refs/remotes/origin/main", "refs/remotes/origin/master", "refs/heads/main", "refs/heads/master"]

/** The commit of the remote's default branch, or else of `main` or `master`, or of the branch that the caller names. */
export const readBase = (git: Git, named: string | undefined): Effect.Effect<string | undefined, Unjudged> =>
  Effect.gen(function* () {
    if (named !== undefined) {
      const args = ["rev-parse", "--quiet", "--verify", "--end-of-options", `${named}^{commit}`]
      return (yield* git(args, { accept: [1] })).trim() || undefined
    }
    const rows = yield* git(["for-each-ref", "--format=%(refname) %(objectname)", "refs/remotes/*/HEAD", ...baseNames])
    return baseAmong(Object.fromEntries(linesOf(rows).map((row) => row.split(" "))))
  })

const baseAmong = (refs: GitState["refs"]): string | undefined => {
  const defaults = Object.keys(refs).filter((name) => /^refs\/remotes\/[^/]+\/HEAD$/.test(name))
  return ["refs/remotes/origin/HEAD", ...defaults, ...baseNames].map((name) => refs[name]).find(Boolean)
}

/** Entries are `COMMIT MESSAGE`, the newest first. */
export const readReflog = (git: Git, ref: string, most: number): Effect.Effect<Array<string>, Unjudged> =>
  Effect.map(git(["log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", `-${most}`, ref, "--"]), linesOf)

/** This many entries of the reflog of `HEAD` mark the place where a step began. */
export const reflogMark = 4

const readStaged = Effect.fnUntraced(function* (git: Git, commit: string | undefined) {
  const compare = ["diff-index", "--cached", "--raw", "-z", "--no-renames", "--ita-invisible-in-index"]
  const output = yield* git([...compare, "--ignore-submodules=none", commit ?? (yield* emptyTreeOf(git)), "--"])
  const [staged, committed] = [new Map<string, string>(), new Map<string, string>()]
  const entryOf = (entry: TreeEntry): string => (isAbsent(entry) ? "" : `${entry.mode} ${entry.id} 0`)
  for (const { path, before, after } of readRawChanges(output)) {
    staged.set(path, entryOf(after))
    committed.set(path, entryOf(before))
  }
  const unmerged = output.includes(" U\0") ? splitAtNul(yield* git(["ls-files", "--unmerged", "-z"])) : []
  for (const row of unmerged) {
    const [entry, path] = [row.slice(0, row.indexOf("\t")), row.slice(row.indexOf("\t") + 1)]
    staged.set(path, `${staged.get(path) ?? ""}\n${entry}`.trim())
  }
  return { staged: Object.fromEntries(staged), committed: Object.fromEntries(committed) }
})

// The user's and the system's other settings are not a step's to put back, and may hold secrets.
const isOfInterest = (file: string, key: string, { sharedFolder }: RepositoryPlace): boolean =>
  file.startsWith(toLatin1(sharedFolder)) || /^(core\.(hookspath|excludesfile)$|hook\.|include|remote\.)/.test(key)

export const readSettings = (git: Git, place: RepositoryPlace): Effect.Effect<Array<string>, Unjudged> =>
  Effect.map(git(["config", "-z", "--list", "--show-origin"]), (output) =>
    Array.from(output.matchAll(/([^\0]*)\0([^\0\n]*)\n?([^\0]*)\0/g))
      .map(([, origin, key, value]) => [origin!.replace(/^file:|^.*/s, ""), key!, value!] as const)
      .filter(([file, key]) => isOfInterest(file, key, place))
      .map((fields) => fields.join("\0"))
  )

/** The values of the settings whose keys match, in the order in which git reads them. */
export const settingValues = (settings: GitState["settings"], keys: RegExp): Array<string> =>
  settings.map((setting) => setting.split("\0")).flatMap(([, key, value]) => (keys.test(key!) ? value! : []))

const readOtherWorktrees = Effect.fnUntraced(function* (git: Git, place: RepositoryPlace) {
  if (!existsSync(`${place.sharedFolder}/worktrees`)) return []
  const blocks = (yield* git(["worktree", "list", "--porcelain"])).split("\n\n").filter(Boolean)
  const field = (block: string, name: string): string | undefined => new RegExp(`^${name} (.*)`, "m").exec(block)?.[1]
  return blocks
    .map((block) => ({
      path: fromLatin1(field(block, "worktree") ?? ""),
      commit: field(block, "HEAD"),
      branch: field(block, "branch")
    }))
    .filter(({ path }, index) => path !== place.top && (index > 0 || place.gitFolder !== place.sharedFolder))
})

/** What a merge or rebase has left in the git folder while it waits. These are files under every backend. */
const readOperation = ({ gitFolder }: RepositoryPlace): Pick<GitState, "merging" | "rebase" | "fetched"> => {
  const rebase = ["rebase-merge", "rebase-apply"].map((name) => `${gitFolder}/${name}`).find((each) => existsSync(each))
  const [original, onto, autostash = ""] = ["orig-head", "onto", "autostash"].map(
    (name) => rebase && textOfFile(`${rebase}/${name}`).trim()
  )
  const fetched = textOfFile(`${gitFolder}/FETCH_HEAD`).matchAll(/^(\w+)\t[^\t]*\t(?:.*? of )?(.*)$/gm)
  return {
    merging: textOfFile(`${gitFolder}/MERGE_HEAD`).match(/^\w{40,64}$/gm) ?? [],
    ...(original && onto && { rebase: { original, onto, autostash } }),
    fetched: Array.from(fetched, ([, commit, address]) => `${commit} ${address}`)
  }
}

const namespaces = ["heads", "tags", "remotes", "stash", "bisect", "rewritten"].map((name) => `refs/${name}`)

const readRefs = Effect.fnUntraced(function* (git: Git) {
  const [listed, resolved] = yield* Effect.all(
    [
      git(["for-each-ref", "--format=%(HEAD)%(objectname) %(refname)", ...namespaces]),
      git(["cat-file", "--batch-check=%(objectname)"], { stdin: asLines(["HEAD", ...operationRefs]) })
    ],
    { concurrency: "unbounded" }
  )
  const rows = linesOf(listed).map((row) => [row[0], ...row.slice(1).split(" ")] as const)
  const [commit = "", ...marks] = linesOf(resolved)
  const refs: Record<string, string> = Object.fromEntries([
    ...rows.map(([, id, name]) => [name, id]),
    ...operationRefs.map((name, index) => [name, marks[index]]).filter(([, id]) => !id!.includes(" "))
  ])
  const checkedOut = rows.find(([mark]) => mark === "*")?.[2]
  return {
    refs,
    head: checkedOut ?? ((yield* git(["symbolic-ref", "--quiet", "HEAD"], { accept: [1] })).trim() || commit)
  }
})

const mostStashes = 10_000

export const readGitState = (
  git: Git,
  place: RepositoryPlace,
  baseName: string | undefined,
  knownSettings?: GitState["settings"]
): Effect.Effect<GitState, Unjudged> =>
  Effect.gen(function* () {
    const settings = knownSettings ?? (yield* readSettings(git, place))
    const { head, refs: all } = yield* readRefs(git)
    const { "refs/stash": stash, ...refs } = all
    const commit = commitOf({ head, refs })
    const { index, ...rest } = yield* Effect.all(
      {
        index: readStaged(git, commit),
        reflog: commit === undefined ? Effect.succeed([]) : readReflog(git, "HEAD", reflogMark),
        stashes: stash === undefined ? Effect.succeed([]) : readReflog(git, "refs/stash", mostStashes),
        otherWorktrees: readOtherWorktrees(git, place),
        base: baseName === undefined ? Effect.succeed(baseAmong(refs)) : readBase(git, baseName)
      },
      { concurrency: "unbounded" }
    )
    return { head, refs, settings, ...readOperation(place), ...index, ...rest }
  })
