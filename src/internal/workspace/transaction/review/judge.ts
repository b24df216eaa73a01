// Puts a step's edits to the `Covenant` service, under the rules from before the step.
import * as Effect from "effect/Effect"
import * as Covenant from "../../../../Covenant.js"
import type { CovenantInput } from "../../../../CovenantInput.js"
import { Blocked, type Unjudged, Upheld } from "../../../../Verdict.js"
import { maxFindings } from "../../../core/limits.js"
import type { FileChange } from "../../../core/request.js"
import { invalidInput } from "../../../verbs/failures.js"
import { collectingReceipts, type Receipt } from "../../../verbs/receipts.js"
import { type Edit, fileChangeOf, textKey } from "../../authorship/edit.js"
import { inSlices, onFiles } from "../../service/attempt.js"
import { changedRuleFiles, placeOfRules, type Rules, withBoundFilesOfToday } from "../../steps/rules.js"
import { patchHeader, patchHunks, rewriteHunk } from "./patch.js"
import type { Step } from "../step.js"

/** What a check needs that a checkpoint does not hold. */
export interface Asking extends Pick<Covenant.Options, "executable" | "timeout"> {
  readonly session?: CovenantInput["session"]
}

export interface Judgment {
  readonly verdict: Upheld | Blocked
  /** The paths that blocking findings name, also beyond those that the verdict lists. */
  readonly refusedPaths: ReadonlySet<string>
  readonly receipts: ReadonlyArray<Receipt>
}

type Judging = Pick<Step, "plan" | "home" | "rules">

type Answer = Upheld | Blocked

type Answers = Effect.Effect<Array<Answer>, Unjudged, Covenant.Covenant>

const cannotRead = "cannot tell what changed"

const answerTo = (check: Effect.Effect<Upheld, Blocked | Unjudged, Covenant.Covenant>) =>
  Effect.flatMap(Covenant.verdict(check), (outcome) => {
    if (outcome?._tag === "Upheld" || outcome?._tag === "Blocked") return Effect.succeed(outcome)
    return Effect.fail(outcome?._tag === "Unjudged" ? outcome : invalidInput("the check ended with no verdict"))
  })

const optionsUnder = ({ plan, home }: Judging, rules: Rules, { executable, timeout }: Asking) =>
  onFiles(cannotRead, () => ({
    ...placeOfRules(plan, rules, `${home}/rules`),
    enforce: plan.enforce,
    executable,
    timeout
  }))

// The embedded engine judges a call without a pause, so calls are kept short.
const [editsPerCall, charactersPerCall] = [400, 1024 * 1024]

/** A change that is on disk, in the index and in a commit alike is judged once. */
function* distinctChanges(edits: ReadonlyArray<Edit>): Generator<readonly [Edit, FileChange]> {
  const seen = new Set<string>()
  for (const edit of edits) {
    const change = fileChangeOf(edit)
    if (edits.length === 1 || seen.size < seen.add(textKey(change)).size) yield [edit, change]
  }
}

function* inBatches(edits: ReadonlyArray<Edit>): Generator<Array<FileChange>> {
  let [batch, characters]: [Array<FileChange>, number] = [[], 0]
  for (const [, change] of distinctChanges(edits)) {
    const length = (change.pre?.length ?? 0) + (change.post?.length ?? 0)
    if (batch.length === editsPerCall || (batch.length > 0 && characters + length > charactersPerCall)) {
      yield batch
      batch = []
      characters = 0
    }
    batch.push(change)
    characters += length
  }
  if (batch.length > 0) yield batch
}

const inputFor = ({ plan }: Judging, changes: ReadonlyArray<FileChange>, { session }: Asking): CovenantInput =>
  ({
    toolCalls: changes.map((fileChange) => ({
      name: plan.tool,
      args: { file_path: fileChange.path },
      fileChange
    })),
    subagentSpawns: [],
    userMessages: [],
    tools: { mutating: [plan.tool], shell: [], commandArgs: [] },
    actor: plan.actor,
    session
  }) as CovenantInput

const askAsEdits = (step: Judging, edits: ReadonlyArray<Edit>, asking: Asking): Answers =>
  Effect.gen(function* () {
    const [answers, batches] = [[] as Array<Answer>, inBatches(edits)]
    for (;;) {
      const batch = yield* onFiles(cannotRead, () => batches.next())
      if (batch.done) return answers
      const options = yield* optionsUnder(step, step.rules, asking)
      answers.push(yield* answerTo(Covenant.checkCovenant({ ...options, input: inputFor(step, batch.value, asking) })))
    }
  })

const bytesPerDiff = 48 * 1024 * 1024

/** There is one diff, unless that is too large. Then each diff names every file, and shows the text of some. */
export const diffsFor = (edits: ReadonlyArray<Edit>): Effect.Effect<Array<string>, Unjudged> =>
  inSlices(cannotRead, async (pace) => {
    const parts: Array<{ readonly header: string; readonly hunks: string; readonly diff: number }> = []
    let [last, bytes] = [0, 0]
    for (const [{ movedFrom }, change] of distinctChanges(edits)) {
      if (pace.isDue()) await pace.pause()
      // Every line of a moved file is new to a rule that did not cover its old place.
      const hunks = movedFrom === undefined ? patchHunks(change, 0) : rewriteHunk(change)
      const size = Buffer.byteLength(hunks)
      if (bytes > 0 && bytes + size > bytesPerDiff) [last, bytes] = [last + 1, 0]
      bytes += size
      parts.push({ header: patchHeader(change), hunks, diff: last })
    }
    return Array.from({ length: parts.length === 0 ? 0 : last + 1 }, (_, index) =>
      parts.map(({ header, hunks, diff }) => (diff === index ? header + hunks : header)).join("")
    )
  })

// In a diff, rules see only changed lines, so their `file` sources must be read as they are now. If the step changed
// such a file, its other changes are also judged against the old version. Otherwise it could add itself to a list of
// exceptions.
const askAsChangeSet = (step: Judging, edits: ReadonlyArray<Edit>, asking: Asking): Answers =>
  Effect.gen(function* () {
    const diffs = yield* diffsFor(edits)
    const today = yield* onFiles(cannotRead, () => withBoundFilesOfToday(step.plan.root, step.rules))
    const options = yield* optionsUnder(step, today, asking)
    const answers = yield* Effect.forEach(diffs, (diff) => answerTo(Covenant.checkChangeSet({ ...options, diff })))
    const rebound = changedRuleFiles(step.rules, today)
    if (rebound.length === 0 || answers.some(({ _tag }) => _tag === "Blocked")) return answers
    const underEarlier = yield* askAsEdits(
      step,
      edits.filter(({ path }) => !rebound.includes(path)),
      asking
    )
    return [...answers, ...underEarlier.filter(({ _tag }) => _tag === "Blocked")]
  })

const linesShown = 100

/** The answers to all the calls as one. */
const verdictOf = (answers: ReadonlyArray<Answer>): Upheld | Blocked => {
  const all = [
    ...new Map(answers.flatMap((answer) => answer.findings).map((each) => [JSON.stringify(each), each])).values()
  ]
  const findings = all.sort((a, b) => Number(b.level === "block") - Number(a.level === "block")).slice(0, maxFindings)
  const refusals = answers.filter((answer) => answer._tag === "Blocked")
  if (refusals.length === 0)
    return new Upheld({ advisories: answers.map((answer) => (answer as Upheld).advisories).join(""), findings })
  const lines = [...new Set(refusals.flatMap(({ reason }) => reason.trimEnd().split("\n")))]
  const rest = lines.length > linesShown ? [`and ${lines.length - linesShown} more lines`] : []
  const fault = refusals.find((refusal) => refusal.fault !== undefined)?.fault
  return new Blocked({
    reason: [...lines.slice(0, linesShown), ...rest, ""].join("\n"),
    findings,
    ...(fault && { fault })
  })
}

export const judgeEdits = (
  step: Judging,
  edits: ReadonlyArray<Edit>,
  asking: Asking
): Effect.Effect<Judgment, Unjudged, Covenant.Covenant> =>
  Effect.gen(function* () {
    const receipts: Array<Receipt> = []
    const answers = yield* collectingReceipts(
      (step.plan.changeSet ? askAsChangeSet : askAsEdits)(step, edits, asking),
      receipts
    )
    const blocking = answers.flatMap(({ findings }) => findings).filter(({ level }) => level === "block")
    return { verdict: verdictOf(answers), refusedPaths: new Set(blocking.flatMap(({ path }) => path ?? [])), receipts }
  })
