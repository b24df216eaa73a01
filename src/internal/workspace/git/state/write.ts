// Sets values in a repository. Everything is written through git, so that the reflog keeps each commit, and so that
// every backend stays consistent.
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type { Unjudged } from "../../../../Verdict.js"
import type { GitChange, RepositoryPlace } from "../../store/format.js"
import { endWithNul, fromLatin1, type Git } from "../run.js"
import { keyOfSetting, settingsByName } from "./changes.js"
import { findBlobs } from "./objects.js"
import { linesOf, writingGit } from "./access.js"
import { isBranch, readSettings } from "./read.js"

const why = ["-m", "polydeukes: undo"]

const setRef = Effect.fnUntraced(function* (git: Git, { name, from, to }: GitChange) {
  const ref = fromLatin1(name)
  if (to !== "")
    return yield* git([
      "update-ref",
      "--no-deref",
      ...(name.startsWith("refs/heads/") ? ["--create-reflog"] : []),
      ...why,
      ref,
      to,
      from
    ])
  return yield* git(["update-ref", "--no-deref", ...why, "-d", ref, from])
})

const setHead = (git: Git, { to }: GitChange) =>
  git(
    isBranch(to) ? ["symbolic-ref", ...why, "HEAD", fromLatin1(to)] : ["update-ref", "--no-deref", ...why, "HEAD", to]
  )

/**
 * Git can only push and drop at the top of the stash, so entries are dropped down to the shared part and the rest are
 * pushed.
 */
const setStash = Effect.fnUntraced(function* (git: Git, { from, to }: GitChange) {
  const [present, wanted] = [linesOf(from).reverse(), linesOf(to).reverse()]
  const firstDifferent = present.findIndex((entry, index) => entry !== wanted[index])
  const shared = firstDifferent < 0 ? present.length : firstDifferent
  for (let left = present.length; left > shared; left--) yield* git(["stash", "drop", "--quiet"])
  for (const entry of wanted.slice(shared)) {
    const [commit, message] = [entry.slice(0, entry.indexOf(" ")), entry.slice(entry.indexOf(" ") + 1)]
    yield* git(["update-ref", "--create-reflog", "-m", fromLatin1(message) || "stash", "refs/stash", commit])
  }
})

/** Nothing is written if the setting already has the wanted value, as when its file is no longer included. */
const setSetting = Effect.fnUntraced(function* (git: Git, change: GitChange) {
  const { place, name, to } = change
  if ((settingsByName(yield* readSettings(git, place))[name] ?? "") === to) return
  const config = ["config", "--file", fromLatin1(name.split("\0")[0]!)]
  const key = fromLatin1(keyOfSetting(change))
  yield* git([...config, "--unset-all", key], { accept: [5] })
  for (const value of JSON.parse(to || "[]") as Array<string>) yield* git([...config, "--add", key, fromLatin1(value)])
})

/** `git gc` may have deleted a blob that was only staged. Such a blob is made again from the file on disk. */
const setIndex = Effect.fnUntraced(function* (git: Git, changes: ReadonlyArray<GitChange>) {
  const idOf = (entry: string): string => entry.split(" ")[1]!
  const present = yield* findBlobs(
    git,
    changes.flatMap(({ to }) => linesOf(to).map(idOf))
  )
  const records: Array<string> = []
  for (const { name, from, to } of changes) {
    records.push(`0 ${"0".repeat(idOf(from || to).length)}\t${name}`)
    for (const entry of linesOf(to)) {
      const isPruned = !present.has(idOf(entry)) && !entry.startsWith("160000")
      const id = isPruned ? (yield* git(["hash-object", "-w", "--", fromLatin1(name)])).trim() : idOf(entry)
      records.push(`${entry.replace(idOf(entry), id)}\t${name}`)
    }
  }
  yield* git(["update-index", "-z", "--index-info"], { stdin: endWithNul(records) })
  // The new entries have no file times, so commands such as `git diff-index` would take their files for changed.
  yield* git(["update-index", "-q", "--unmerged", "--refresh"], { accept: [1] })
})

const includesFirst = (a: GitChange, b: GitChange): number =>
  Number(/\0include/.test(b.name)) - Number(/\0include/.test(a.name))

/** Takes each value from `from` to `to`, and gives those that git refused, each with its complaint. */
export const writeGitChanges = (
  place: RepositoryPlace,
  changes: ReadonlyArray<GitChange>,
  deadline: Duration.Duration
): Effect.Effect<Map<GitChange, string>, Unjudged> =>
  Effect.gen(function* () {
    const git = yield* writingGit(place, deadline)
    const refused = new Map<GitChange, string>()
    const attempt = (some: ReadonlyArray<GitChange>, work: Effect.Effect<unknown, Unjudged>) =>
      Effect.catchAll(work, ({ reason }) => Effect.sync(() => some.forEach((change) => refused.set(change, reason))))
    const ofKind = (kind: GitChange["kind"]) => changes.filter((change) => change.kind === kind)

    for (const change of ofKind("worktree")) yield* attempt([change], git(["worktree", "remove", change.name]))
    // A branch is deleted only once `HEAD` has left it, or the reflog of `HEAD` would lose its commits.
    for (const change of ofKind("ref").filter(({ to }) => to !== "")) yield* attempt([change], setRef(git, change))
    for (const change of ofKind("head")) yield* attempt([change], setHead(git, change))
    for (const change of ofKind("ref").filter(({ to }) => to === "")) yield* attempt([change], setRef(git, change))
    for (const change of ofKind("stash")) yield* attempt([change], setStash(git, change))
    for (const change of ofKind("setting").sort(includesFirst)) yield* attempt([change], setSetting(git, change))
    if (ofKind("index").length > 0) yield* attempt(ofKind("index"), setIndex(git, ofKind("index")))
    return refused
  })
