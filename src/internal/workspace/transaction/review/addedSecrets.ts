// Refuses a step that has brought a new secret file into git. A command's text does not always show that beforehand,
// since a script may run `git add`.
import * as Effect from "effect/Effect"
import type { Finding, Unjudged } from "../../../../Verdict.js"
import { Fault } from "../../../core/fault.js"
import { refsIn } from "../../authorship/commits.js"
import type { Edit } from "../../authorship/edit.js"
import type { Repository } from "../../authorship/repository.js"
import { stashesIn } from "../../authorship/stashed.js"
import { findBlobs, objectsAt } from "../../git/state/objects.js"
import { commitOf } from "../../git/state/read.js"
import { onFiles } from "../../service/attempt.js"
import { alsoRefusing } from "../../steps/ownFindings.js"
import { projectAt, sharedProjects } from "../../steps/secrets.js"
import type { Step } from "../step.js"
import type { RepositoryReview } from "./attribute.js"
import type { Judgment } from "./judge.js"

const message =
  "this file holds secrets, so it may not be added to git; instead: keep it in .gitignore. If it belongs in git, ask " +
  "the user to add it"

/**
 * Each version that the step has given to git of a file that it added. Links, moved files and what was staged before
 * are left out.
 */
const additionsIn = ({ repository, edits }: RepositoryReview): Array<Edit> => {
  const versions = edits.filter(({ after }) => after?.id.startsWith("100"))
  const added = edits.filter(({ before, after }) => before === undefined && after !== undefined)
  const addedPaths = new Set(added.map(({ origin }) => origin))
  const removed = new Set(edits.flatMap((each) => (each.after || addedPaths.has(each.origin) ? [] : each.before?.id)))
  const moved = new Set(added.flatMap(({ origin, after }) => (removed.has(after!.id) ? origin : [])))
  const wasStaged = (path: string): boolean => Object.hasOwn(repository.before.staged, repository.fromRoot(path))
  return versions.filter(({ origin }) => addedPaths.has(origin) && !moved.has(origin) && !wasStaged(origin))
}

/** Lists the versions of these files that git had before the step: in the history, or staged and then stashed. */
const knownVersions = ({ git, before, fromRoot }: Repository, edits: ReadonlyArray<Edit>) => {
  const stashedIndexes = stashesIn(before).map((id) => `${id}^2`)
  const tips = [commitOf(before) ?? [], refsIn(before, /^refs\/(heads|tags|remotes)\//), stashedIndexes]
  return objectsAt(git, tips.flat(), [...new Set(edits.map(({ origin }) => fromRoot(origin)))])
}

/** Judges the version that git has, since the file may have left the disk together with its branch. */
const findingsFor = Effect.fnUntraced(function* (
  { plan }: Step,
  { repository }: RepositoryReview,
  additions: ReadonlyArray<Edit>
) {
  const { config, secrets } = projectAt(yield* sharedProjects, plan.root)
  const { rules } = yield* onFiles("cannot read the config", config)
  // A step that has broken the config is refused for that.
  const covered = (rules instanceof Fault ? [] : rules).flatMap((rule) =>
    rule.kind === "secret" && rule.blocks
      ? additions.filter(({ path }) => rule.covers(path)).map((edit) => ({ rule: rule.id, edit }))
      : []
  )
  const inOldHead = ({ origin }: Edit): string => `${commitOf(repository.before)}:${repository.fromRoot(origin)}`
  const blobOf = ({ after }: Edit): string => after!.id.replace(/^\d+ /, "")
  const found = yield* findBlobs(
    repository.git,
    covered.flatMap(({ edit }) => [inOldHead(edit), blobOf(edit)])
  )
  // A binary or very large file shows no text, and so may hold anything.
  const mayHoldSecret = (edit: Edit, text = edit.after!.text()): boolean =>
    text === "" ? found.get(blobOf(edit))?.size !== 0 : secrets().holdsSecret(text)
  const secret = yield* onFiles("cannot read the secret files", () =>
    covered.filter(({ edit }) => !found.has(inOldHead(edit)) && mayHoldSecret(edit))
  )
  const edits = secret.map(({ edit }) => edit)
  const known = edits.length === 0 ? new Set() : yield* knownVersions(repository, edits)
  return secret
    .filter(({ edit }) => !known.has(blobOf(edit)))
    .map(({ rule, edit }): Finding => ({ rule, path: edit.path, level: "block", message }))
})

/** `toJudge` leaves out the edits that need no verdict any more. */
export const withAddedSecrets = (
  step: Step,
  repositories: ReadonlyArray<RepositoryReview>,
  toJudge: (edits: ReadonlyArray<Edit>) => ReadonlyArray<Edit>,
  judgment: Judgment
): Effect.Effect<Judgment, Unjudged> =>
  Effect.gen(function* () {
    if (step.plan.enforce === "advise") return judgment
    const byPath = new Map<string, Finding>()
    for (const review of repositories) {
      const additions = toJudge(additionsIn(review))
      if (additions.length === 0) continue
      for (const finding of yield* findingsFor(step, review, additions)) byPath.set(finding.path!, finding)
    }
    if (byPath.size === 0) return judgment
    return {
      ...judgment,
      verdict: alsoRefusing([...byPath.values()], judgment.verdict),
      refusedPaths: new Set([...judgment.refusedPaths, ...byPath.keys()])
    }
  })
