// Worktrees share their branches, so a branch that moves during a step may be someone's work in another worktree.
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type { Unjudged } from "../../../Verdict.js"
import { readingGit } from "../git/state/access.js"
import { repositoryAt } from "../git/state/place.js"
import { readReflog } from "../git/state/read.js"
import type { GitState } from "../store/format.js"

const entriesRead = 200

/** Counts a branch as unmoved if another worktree has left it at the commit that it now has. */
export const withoutSiblingsWork = (
  before: GitState,
  after: GitState,
  deadline: Duration.Duration
): Effect.Effect<GitState, Unjudged> =>
  Effect.gen(function* () {
    const isCandidate = (ref: string): boolean =>
      ref.startsWith("refs/heads/") && after.refs[ref] !== before.refs[ref] && ref !== before.head && ref !== after.head
    if (!Object.keys(after.refs).some(isCandidate)) return before
    const refs = { ...before.refs }
    for (const { path, commit } of after.otherWorktrees) {
      const place = commit === undefined || /^0+$/.test(commit) ? undefined : repositoryAt(path)
      const entries = place ? yield* readReflog(readingGit(place, deadline), "HEAD", entriesRead) : []
      for (const [index, entry] of entries.entries()) {
        const ref = `refs/heads/${/^\w+ checkout: moving from (\S+) to /.exec(entry)?.[1]}`
        if (isCandidate(ref) && entries[index + 1]?.startsWith(`${after.refs[ref]} `)) refs[ref] = after.refs[ref]!
      }
    }
    return { ...before, refs }
  })
