// Which commits a step has made, as opposed to those that existed or came from a remote.
import * as Effect from "effect/Effect"
import type { Unjudged } from "../../../Verdict.js"
import { fromLatin1 } from "../git/run.js"
import { commitsBeyond } from "../git/state/objects.js"
import { commitOf, readReflog, settingValues } from "../git/state/read.js"
import type { GitState } from "../store/format.js"
import type { Repository } from "./repository.js"

export interface Authored {
  /** Maps each commit to its parents. Parents come before their children. */
  readonly commits: ReadonlyMap<string, ReadonlyArray<string>>
  /** The commits that `git commit` made, as opposed to a revert, a rebase or the like. */
  readonly ofEdits: ReadonlySet<string>
  /** Each range of commits that a rebase, an amend or a reset has replaced, as its tip and what remains. */
  readonly rewritten: ReadonlyArray<readonly [tip: string, remaining: string]>
  /** The remote branches that the step has pushed to. */
  readonly pushed: ReadonlyArray<string>
}

const commitIn = (entry: string): string => entry.slice(0, entry.indexOf(" "))

const messageIn = (entry: string): string => entry.slice(entry.indexOf(" ") + 1)

const longestReflog = 10_000

/** The reflog of `HEAD`, split at the start of the step. Both parts have the newest entry first. */
const splitReflog = Effect.fnUntraced(function* ({ git, before, after }: Repository) {
  const entries = commitOf(after) === undefined ? [] : yield* readReflog(git, "HEAD", longestReflog)
  const startsAt = (index: number): boolean => before.reflog.every((entry, offset) => entries[index + offset] === entry)
  // If the step has expired the reflog, all that is left of it is new.
  const start = before.reflog.length === 0 ? -1 : entries.findIndex((_, index) => startsAt(index))
  return { entries, made: start < 0 ? entries.length : start }
})

const remoteAddresses = ({ settings }: GitState): Array<string> => settingValues(settings, /^remote\..*\.url$/)

/** Git shortens the address that it writes to `FETCH_HEAD`, and a setting can rewrite its host. */
const isSameAddress = (a: string, b: string): boolean => {
  const pathOf = (address: string): string =>
    address.replace(/^(\w+:\/\/[^/]*\/|[^/]*:)/, "").replace(/(\/?\.git)?\/*$/, "")
  return pathOf(a) === pathOf(b)
}

/** What `FETCH_HEAD` names, if it came from a remote that was configured before the step. */
const fetchHeads = (state: GitState, before: GitState): Array<string> =>
  state.fetched
    .filter((entry) => remoteAddresses(before).some((address) => isSameAddress(fromLatin1(address), messageIn(entry))))
    .map(commitIn)

const isConfiguredAsBefore = (ref: string, { before, after }: Repository): boolean => {
  const remoteOf = (setting: string): string | undefined => /\0remote\.(.*)\.url\0/.exec(setting)?.[1]
  const settingsFor = ({ settings }: GitState) =>
    settings.filter((each) => ref.startsWith(`refs/remotes/${remoteOf(each)}/`))
  return settingsFor(before).length > 0 && settingsFor(before).join() === settingsFor(after).join()
}

/** A fetch can move thousands of remote branches, and one look at each reflog tells a fetch from a push. */
const remoteMoves = Effect.fnUntraced(function* (repository: Repository, moved: ReadonlyArray<string>) {
  const { git, before, after } = repository
  const fromRemote = new Set(fetchHeads(after, before))
  const isPush = (entry: string): boolean => entry.endsWith(" update by push")
  const reflogs = yield* Effect.forEach(moved, (ref) => readReflog(git, fromLatin1(ref), 20), { concurrency: 4 })
  const moves = {
    fetched: [] as Array<string>,
    strangers: [] as Array<string>,
    pushed: new Map<string, Array<string>>()
  }
  for (const [index, ref] of moved.entries()) {
    const known = reflogs[index]!.findIndex((entry) => commitIn(entry) === before.refs[ref])
    const entries = reflogs[index]!.slice(0, known < 0 ? undefined : known)
    const fetched = entries.filter((entry) => /: (fast-forward|forced-update|storing \w+)$/.test(entry)).map(commitIn)
    moves[isConfiguredAsBefore(ref, repository) ? "fetched" : "strangers"].push(...fetched)
    if (entries.some(isPush)) moves.pushed.set(ref, entries.filter(isPush).map(commitIn))
  }
  for (const commit of [...moves.pushed.values()].flat()) fromRemote.delete(commit)
  return { ...moves, fetched: [...moves.fetched, ...fromRemote] }
})

/** The tips that `git fetch REMOTE THEIRS:OURS` has put on local branches. A later fetch wipes them from `FETCH_HEAD`. */
const fetchedOnto = Effect.fnUntraced(function* (repository: Repository, branches: ReadonlyArray<string>) {
  const reflogs = yield* Effect.forEach(branches, (ref) => readReflog(repository.git, fromLatin1(ref), 20), {
    concurrency: 4
  })
  const remoteIn = (entry: string): string | undefined =>
    /^\w+ fetch (?:-\S+ )*([^-\s]\S*) .*: (?:fast-forward|forced-update|storing \w+)$/.exec(entry)?.[1]
  const isFetched = (entry: string): boolean =>
    remoteIn(entry) !== undefined && isConfiguredAsBefore(`refs/remotes/${remoteIn(entry)}/`, repository)
  return reflogs.flat().filter(isFetched).map(commitIn)
})

export const refsIn = ({ refs }: GitState, namespace: RegExp): Array<string> =>
  Object.keys(refs).flatMap((name) => (namespace.test(name) ? refs[name]! : []))

const worktreeHeads = ({ otherWorktrees }: GitState): Array<string> =>
  otherWorktrees.flatMap(({ commit }) => commit ?? [])

const mergingIn = ({ merging, rebase, refs }: GitState): Array<string> =>
  rebase ? [...merging, rebase.original, rebase.onto, ...(refs.REBASE_HEAD ? [refs.REBASE_HEAD] : [])] : [...merging]

/**
 * Finds the commits that the step made. A commit in `refusedEarlier` counts again whenever it comes back, even from the
 * reflog or a remote. The exception is one that has reached the base branch, or no pull could ever succeed again.
 */
export const authoredIn = (
  repository: Repository,
  refusedEarlier: () => ReadonlySet<string>
): Effect.Effect<Authored, Unjudged> =>
  Effect.gen(function* () {
    const { git, before, after } = repository
    const elsewhere = [...before.otherWorktrees, ...after.otherWorktrees].map(({ branch }) => branch)
    const moved = Object.keys(after.refs).filter(
      (ref) => after.refs[ref] !== before.refs[ref] && !elsewhere.includes(ref)
    )
    const isQuiet = after.head === before.head && after.reflog.join() === before.reflog.join()
    if (isQuiet && moved.length === 0 && mergingIn(after).join() === mergingIn(before).join()) {
      return { commits: new Map(), ofEdits: new Set(), rewritten: [], pushed: [] }
    }
    const movedIn = (namespace: string): Array<string> => moved.filter((ref) => ref.startsWith(`refs/${namespace}/`))
    const { entries, made } = yield* splitReflog(repository)
    const { fetched, strangers, pushed } = yield* remoteMoves(repository, movedIn("remotes"))

    const rewritten = entries.slice(0, made).flatMap((entry, index) => {
      const isRewrite = /^(commit \(amend\)|(rebase|pull)[^:]* \(start\)):/.test(messageIn(entry))
      return isRewrite && index + 1 < entries.length ? [[commitIn(entries[index + 1]!), commitIn(entry)] as const] : []
    })
    for (const { rebase } of [before, after]) if (rebase) rewritten.push([rebase.original, rebase.onto])
    for (const ref of movedIn("heads")) if (before.refs[ref]) rewritten.push([before.refs[ref], after.refs[ref]!])

    // During a rebase, earlier positions of `HEAD` do not count as known, so its copies are judged again when it ends.
    const earlierHeads = before.rebase ? [] : [commitOf(before) ?? [], entries.slice(made).map(commitIn)].flat()
    const existing = [
      ...refsIn(before, /^refs\/(heads|tags|remotes)\//),
      ...worktreeHeads(before),
      ...mergingIn(before)
    ]
    const known = [...existing, ...earlierHeads, ...fetchHeads(before, before)]
    const ownPushes = [...pushed.values()].flat()
    const onBranches = yield* fetchedOnto(
      repository,
      movedIn("heads").filter((ref) => ref !== before.head)
    )
    const foreign = [...known, ...fetched, ...onBranches.filter((commit) => !ownPushes.includes(commit))]

    const own = [commitOf(after) ?? [], mergingIn(after), rewritten.map(([tip]) => tip)].flat()
    const others = [...movedIn("heads"), ...movedIn("tags")].map((ref) => after.refs[ref]!)
    const created = entries
      .slice(0, made)
      .filter((entry) => /^(commit|revert|am|cherry-pick(?!: fast))/.test(messageIn(entry)))
    const commits = new Map([
      ...(yield* commitsBeyond(git, own, foreign)),
      ...(yield* commitsBeyond(
        git,
        movedIn("heads").map((ref) => after.refs[ref]!),
        [...foreign, ...worktreeHeads(after)]
      )),
      ...(yield* commitsBeyond(git, [...others, ...ownPushes], [...foreign, ...strangers, ...worktreeHeads(after)]))
    ])

    // A commit that was pushed and fetched back, or that no branch holds any more, is still the step's.
    const hidden = created.map(commitIn).filter((commit) => !commits.has(commit) && !refusedEarlier().has(commit))
    for (const [commit, parents] of yield* commitsBeyond(git, hidden, existing)) {
      if (hidden.includes(commit)) commits.set(commit, parents)
    }
    if (refusedEarlier().size > 0) {
      const accepted = [refsIn(before, /^refs\/heads\//), commitOf(before) ?? [], before.base ?? []].flat()
      for (const [commit, parents] of yield* commitsBeyond(git, [...own, ...others, ...ownPushes], accepted)) {
        if (refusedEarlier().has(commit)) commits.set(commit, parents)
      }
    }
    const ofEdits = new Set(
      created.filter((entry) => /^commit(?! \((merge|cherry-pick))/.test(messageIn(entry))).map(commitIn)
    )
    return { commits, ofEdits, rewritten, pushed: [...pushed.keys()] }
  })
