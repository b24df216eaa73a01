// The files in stash entries. Work that goes into the stash is not discarded, and what comes out of it is not new.
import * as Effect from "effect/Effect"
import type { Unjudged } from "../../../Verdict.js"
import { splitAtNul } from "../git/run.js"
import type { GitState } from "../store/format.js"
import type { Repository } from "./repository.js"

export const stashesIn = ({ stashes }: GitState): Array<string> => stashes.map((entry) => entry.split(" ")[0]!)

const entriesRead = 20

/** The paths from the root that these entries hold. */
export const pathsInStashes = (
  { git, toRoot }: Repository,
  entries: ReadonlyArray<string>
): Effect.Effect<Set<string>, Unjudged> => {
  const list = ["stash", "show", "--name-only", "--no-renames", "--include-untracked", "-z"]
  return Effect.map(
    Effect.forEach(entries.slice(0, entriesRead), (commit) => git([...list, commit], { accept: [1, 128, 129] })),
    (listed) => new Set(listed.flatMap(splitAtNul).flatMap((path) => toRoot(path) ?? []))
  )
}

/** The paths in the entries that have come or gone during the step. */
export const pathsInChangedStashes = (
  repository: Repository,
  entriesIn: typeof stashesIn = stashesIn
): Effect.Effect<Set<string>, Unjudged> => {
  const [earlier, later] = [entriesIn(repository.before), entriesIn(repository.after)]
  const changed = [...earlier, ...later].filter((commit) => !(earlier.includes(commit) && later.includes(commit)))
  return pathsInStashes(repository, changed)
}
