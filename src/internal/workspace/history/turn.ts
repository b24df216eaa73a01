// Judges the steps of an agent's turn as one change, under the rules that look at a whole change.
import * as Effect from "effect/Effect"
import * as Covenant from "../../../Covenant.js"
import { Blocked, type Finding, type Unjudged, Upheld } from "../../../Verdict.js"
import { Fault } from "../../core/fault.js"
import { alsoChangedNote } from "../../engine/diff/notes.js"
import { findOnPath } from "../../pdks/executables.js"
import { invalidInput } from "../../verbs/failures.js"
import { type Edit, editOf, sideOfContent } from "../authorship/edit.js"
import { fromLatin1, splitAtNul } from "../git/run.js"
import { mergeBaseOf } from "../git/state/objects.js"
import { repositoryAround } from "../git/state/place.js"
import { linesOf, readingGit } from "../git/state/access.js"
import { readBase } from "../git/state/read.js"
import { onStore } from "../service/attempt.js"
import type { Content } from "../snapshot/compare.js"
import { coverageOf, rulesOf } from "../snapshot/coverage.js"
import { bytePath } from "../snapshot/paths.js"
import { isLeaf, isSameVersion } from "../snapshot/tree.js"
import type { Planned } from "../steps/plan.js"
import { keptOf, recordWithoutChanges } from "../steps/record.js"
import { recordedContent } from "../steps/restore.js"
import { currentConfig, placeOfRules, readRules } from "../steps/rules.js"
import type { HistoryEnd } from "../store/format.js"
import { recordsSince } from "../store/history.js"
import { diffsFor } from "../transaction/review/judge.js"

const editsSince = ({ home, plan }: Planned, since: HistoryEnd): Array<Edit> => {
  const byPath = new Map<string, { from: Content | undefined; to: Content | undefined }>()
  for (const record of recordsSince(home, since)) {
    if (record.conversation !== plan.conversation || record.kind === "unattended") continue
    for (const { area, path, from, to, isIgnored, isBrought } of keptOf(record).files) {
      if (area || isIgnored || isBrought) continue
      byPath.set(path, {
        from: recordedContent(home, record, from),
        ...byPath.get(path),
        to: recordedContent(home, record, to)
      })
    }
  }
  const limits = { coverage: coverageOf(undefined, []), maxFileBytes: plan.maxFileBytes }
  return [...byPath]
    .filter(([, { from, to }]) => (isLeaf(from) || isLeaf(to)) && !isSameVersion(from, to))
    .map(([path, { from, to }]) =>
      editOf("disk", path, sideOfContent(from, path, limits), sideOfContent(to, path, limits))
    )
}

/**
 * Lists the paths that the branch has changed, committed or not, so that a changelog entry from an earlier turn still
 * satisfies a rule.
 */
const changedOnBranch = Effect.fnUntraced(function* ({ plan, gitDeadline }: Planned) {
  const place = findOnPath("git") === undefined ? undefined : repositoryAround(plan.root)
  if (place === undefined) return []
  const git = readingGit(place, gitDeadline)
  const [head] = linesOf(yield* git(["rev-parse", "--quiet", "--verify", "HEAD"], { accept: [1] }))
  const base = head && (yield* readBase(git, plan.base))
  const fork = (base && (yield* mergeBaseOf(git, base, head))) ?? head
  const changed = fork ? yield* git(["diff", "--name-only", "--no-renames", "--no-ext-diff", "-z", fork, "--"]) : ""
  const paths = splitAtNul(changed + (yield* git(["ls-files", "--others", "--exclude-standard", "-z"])))
  const below = bytePath(`${plan.root}/`.slice(place.top.length + 1))
  return paths.filter((path) => path.startsWith(below)).map((path) => fromLatin1(path.slice(below.length)))
})

/**
 * Applies only the rules that read `changes`. The others have judged each step, and a person may have approved their
 * findings.
 */
export const judgeTurn = (
  planned: Planned,
  since: HistoryEnd,
  check: Covenant.Options
): Effect.Effect<ReadonlyArray<Finding>, Unjudged, Covenant.Covenant> =>
  Effect.gen(function* () {
    const config = yield* currentConfig(planned.plan)
    if (config instanceof Fault) return yield* Effect.fail(invalidInput(config.message))
    const ids = rulesOf(config).flatMap(({ id, reads }) => (reads.has("changes") ? id : []))
    const edits = ids.length === 0 ? [] : yield* onStore(() => editsSince(planned, since))
    if (edits.length === 0) return []
    const note = alsoChangedNote(yield* changedOnBranch(planned))
    const { plan, home } = planned
    const place = yield* onStore(() => placeOfRules(plan, readRules(plan, config), `${home}/rules`))
    const findings: Array<Finding> = []
    for (const diff of yield* diffsFor(edits)) {
      const verdict = yield* Covenant.verdict(Covenant.checkChangeSet({ ...check, ...place, diff: note + diff }))
      if (verdict._tag === "Unjudged") return yield* Effect.fail(verdict)
      if (verdict._tag === "Blocked" && verdict.fault) return yield* Effect.fail(invalidInput(verdict.reason))
      findings.push(...verdict.findings.filter(({ rule }) => ids.includes(rule)))
    }
    const isBroken = findings.some(({ level }) => level === "block")
    const verdict = isBroken ? new Blocked({ reason: "", findings }) : new Upheld({ advisories: "", findings })
    if (findings.length > 0) yield* recordWithoutChanges(planned, "command", verdict)
    return findings
  })
