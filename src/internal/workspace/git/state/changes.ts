// Lists what differs between two states of a repository, as values that can each be set back.
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type { Unjudged } from "../../../../Verdict.js"
import type { GitChange, GitState, RepositoryPlace } from "../../store/format.js"
import { splitAtNul } from "../run.js"
import type { Blob, BlobChange } from "./objects.js"
import { linesOf, readingGit } from "./access.js"
import { isBranch, readGitState } from "./read.js"

export const indexEntryOf = (blob: Blob): string => (blob === undefined ? "" : `${blob.mode} ${blob.id} 0`)

/** The blob of an index entry that is not in conflict. */
export const blobOfEntry = (entry: string): Blob => {
  const [mode = "", id] = entry.split(" ")
  return id === undefined ? undefined : { mode, id }
}

export const isInConflict = (entry: string): boolean => entry !== "" && !entry.endsWith(" 0")

export const reversed = <Change extends { readonly from?: unknown; readonly to?: unknown }>(
  change: Change
): Change => ({
  ...change,
  from: change.to,
  to: change.from
})

/** The values of each key in each file, as JSON, under the name `FILE NUL KEY`. */
export const settingsByName = (settings: GitState["settings"]): Record<string, string> => {
  const values = new Map<string, Array<string>>()
  for (const [file, key, value] of settings.map((setting) => setting.split("\0"))) {
    if (file !== "") values.set(`${file}\0${key}`, [...(values.get(`${file}\0${key}`) ?? []), value!])
  }
  return Object.fromEntries(Array.from(values, ([name, each]) => [name, JSON.stringify(each)]))
}

export const keyOfSetting = ({ name }: GitChange): string => name.split("\0")[1]!

type Values = Readonly<Record<string, string>>

const valuesOf = (state: GitState): Record<Exclude<GitChange["kind"], "index">, Values> => ({
  head: { HEAD: state.head },
  // A remote branch says where the remote stands, and no undo can change that.
  ref: Object.fromEntries(Object.entries(state.refs).filter(([name]) => !name.startsWith("refs/remotes/"))),
  stash: { "refs/stash": state.stashes.join("\n") },
  setting: settingsByName(state.settings),
  worktree: Object.fromEntries(state.otherWorktrees.map(({ path }) => [path, path]))
})

const valueIn = (values: Values, name: string): string => (Object.hasOwn(values, name) ? values[name]! : "")

/** `moved` is what differs between the two commits of `HEAD`. Another worktree's branch is left out. */
export const gitChangesBetween = (
  place: RepositoryPlace,
  [before, after]: readonly [GitState, GitState],
  moved: ReadonlyMap<string, BlobChange>
): Array<GitChange> => {
  const changes: Array<GitChange> = []
  const [earlier, later] = [valuesOf(before), valuesOf(after)]
  const elsewhere = [...before.otherWorktrees, ...after.otherWorktrees].map(({ branch }) => branch)
  for (const kind of ["worktree", "ref", "head", "stash", "setting"] as const) {
    for (const name of new Set([...Object.keys(earlier[kind]), ...Object.keys(later[kind])])) {
      if (elsewhere.includes(name)) continue
      changes.push({ place, kind, name, from: valueIn(earlier[kind], name), to: valueIn(later[kind], name) })
    }
  }
  for (const name of new Set([...Object.keys(before.staged), ...Object.keys(after.staged), ...moved.keys()])) {
    const unmoved = valueIn(before.committed, name) || valueIn(after.committed, name)
    const entryIn = ({ staged }: GitState, side: keyof BlobChange): string => {
      if (Object.hasOwn(staged, name)) return staged[name]!
      return moved.has(name) ? indexEntryOf(moved.get(name)![side]) : unmoved
    }
    changes.push({ place, kind: "index", name, from: entryIn(before, "before"), to: entryIn(after, "after") })
  }
  return changes.filter(({ from, to }) => from !== to)
}

/** Applies changes to a state. A change to `HEAD`, a ref or the stash is skipped unless its `from` matches. */
export const withGitChanges = (state: GitState, changes: ReadonlyArray<GitChange>): GitState => {
  let { head, stashes, settings } = state
  const [refs, staged] = [new Map(Object.entries(state.refs)), new Map(Object.entries(state.staged))]
  const committed = new Map(Object.entries(state.committed))
  for (const { kind, name, from, to } of changes) {
    if (kind === "index" && !staged.has(name)) committed.set(name, from)
    if (kind === "head" && head === from) head = to
    if (kind === "index") staged.set(name, to)
    if (kind === "stash" && stashes.join("\n") === from) stashes = linesOf(to)
    if (kind === "ref" && (refs.get(name) ?? "") === from) void (to === "" ? refs.delete(name) : refs.set(name, to))
    if (kind === "setting") {
      const values = (JSON.parse(to || "[]") as Array<string>).map((value) => `${name}\0${value}`)
      settings = [...settings.filter((setting) => !setting.startsWith(`${name}\0`)), ...values]
    }
  }
  return {
    ...state,
    head,
    stashes,
    settings,
    refs: Object.fromEntries(refs),
    staged: Object.fromEntries(staged),
    committed: Object.fromEntries(committed)
  }
}

/** Those of the changes whose `from` is not what the repository has now, or that would delete a branch in use. */
export const outdatedGitChanges = (
  place: RepositoryPlace,
  changes: ReadonlyArray<GitChange>,
  deadline: Duration.Duration
): Effect.Effect<Array<GitChange>, Unjudged> =>
  Effect.gen(function* () {
    const git = readingGit(place, deadline)
    const state = yield* readGitState(git, place, undefined)
    const now = valuesOf(state)
    const head = changes.find(({ kind }) => kind === "head")?.to ?? state.head
    const checkedOut = [head, ...state.otherWorktrees.map(({ branch }) => branch)]
    const index = new Map<string, string>()
    for (const row of changes.some(({ kind }) => kind === "index") ? splitAtNul(yield* git(["ls-files", "-sz"])) : []) {
      const path = row.slice(row.indexOf("\t") + 1)
      index.set(path, `${index.get(path) ?? ""}\n${row.slice(0, row.indexOf("\t"))}`.trim())
    }
    return changes.filter(
      ({ kind, name, from, to }) =>
        (kind === "index" ? (index.get(name) ?? "") : valueIn(now[kind], name)) !== from ||
        // Deleting a repository's only branch takes back its first commit, which is fine.
        (kind === "ref" &&
          to === "" &&
          checkedOut.includes(name) &&
          Object.keys(now.ref).some((ref) => ref !== name && isBranch(ref)))
    )
  })
