// Puts edits to the `Covenant` service, under the rules from before the action.
import * as Effect from "effect/Effect"
import * as Covenant from "../../../Covenant.js"
import type { CovenantInput } from "../../../CovenantInput.js"
import { Blocked, type Finding, Unjudged, type Upheld } from "../../../Verdict.js"
import { maxFindings } from "../../core/limits.js"
import { invalidInput } from "../../verbs/failures.js"
import { Enclosing } from "../../verbs/guardedWrites.js"
import { Obstacle } from "./disk.js"
import { asJudged, type Edit } from "./edit.js"
import type { Open } from "./journal.js"
import { patchHeader, patchHunks } from "./patch.js"
import { changedRuleFiles, type Rules, standInFor, telemetryFile, withBoundFilesOfToday } from "./rules.js"

/** Does work on the disk. Whatever it throws is Unjudged. */
export const onFiles = <A>(what: string, work: () => A | Promise<A>): Effect.Effect<A, Unjudged> =>
  Effect.tryPromise({
    try: async () => work(),
    catch: (error) =>
      new Unjudged({
        kind: error instanceof Obstacle ? error.kind : "Spawn",
        reason: `${what}: ${(error as Error).message}`
      })
  })

/** What a check needs that a journal does not hold. */
export interface Asking extends Pick<Covenant.Options, "executable" | "timeout"> {
  readonly session?: CovenantInput["session"]
}

export interface Judgment {
  /** One for each call that was refused. */
  readonly refusals: ReadonlyArray<Blocked>
  readonly advisories: string
  readonly findings: ReadonlyArray<Finding>
}

type Answer = Upheld | Blocked

type Answers = Effect.Effect<Array<Answer>, Unjudged, Covenant.Covenant>

const answerTo = (check: Effect.Effect<Upheld, Blocked | Unjudged, Covenant.Covenant>) =>
  Covenant.verdict(check).pipe(
    Effect.flatMap((outcome) => {
      if (outcome?._tag === "Upheld" || outcome?._tag === "Blocked") return Effect.succeed(outcome)
      return Effect.fail(outcome?._tag === "Unjudged" ? outcome : invalidInput("the check ended with no verdict"))
    }),
    Effect.provideService(Enclosing, { ids: [], isJudging: true })
  )

const reading = <A>(work: () => A | Promise<A>): Effect.Effect<A, Unjudged> => onFiles("cannot tell what changed", work)

const optionsUnder = (
  { plan, level }: Open,
  rules: Rules,
  { executable, timeout }: Asking
): Effect.Effect<Covenant.Options, Unjudged> =>
  reading(() => {
    const { root, enforce, configLayer, telemetryPath } = plan
    const standIn = standInFor(root, rules, `${level}/rules`)
    const place = standIn && { ...standIn, telemetryPath: telemetryFile(root, rules, telemetryPath) }
    return { repoRoot: root, enforce, configLayer, telemetryPath, executable, timeout, ...place }
  })

// The embedded engine judges a call without a pause, so calls are kept short.
const [editsPerCall, charactersPerCall] = [400, 1024 * 1024]

async function* inBatches(edits: AsyncIterable<Edit> | Iterable<Edit>): AsyncGenerator<Array<Edit>> {
  let [batch, characters]: [Array<Edit>, number] = [[], 0]
  for await (const edit of edits) {
    const length = (asJudged(edit).pre?.length ?? 0) + (edit.post?.length ?? 0)
    if (batch.length === editsPerCall || (batch.length > 0 && characters + length > charactersPerCall)) {
      yield batch
      batch = []
      characters = 0
    }
    batch.push(edit)
    characters += length
  }
  if (batch.length > 0) yield batch
}

const inputFor = ({ plan: { tool, actor } }: Open, edits: ReadonlyArray<Edit>, { session }: Asking): CovenantInput =>
  ({
    toolCalls: edits.map(asJudged).map(({ kind, path, pre, post }) => ({
      name: tool,
      args: { file_path: path },
      fileChange: { kind, path, pre, post }
    })),
    subagentSpawns: [],
    userMessages: [],
    tools: { mutating: [tool], shell: [], commandArgs: [] },
    actor,
    session
  }) as CovenantInput

const askAsEdits = (open: Open, edits: AsyncIterable<Edit> | Iterable<Edit>, asking: Asking): Answers =>
  Effect.gen(function* () {
    const answers: Array<Answer> = []
    const batches = inBatches(edits)
    for (;;) {
      const batch = yield* reading(() => batches.next())
      if (batch.done) return answers
      const options = yield* optionsUnder(open, open.rules, asking)
      answers.push(yield* answerTo(Covenant.checkCovenant({ ...options, input: inputFor(open, batch.value, asking) })))
    }
  })

const bytesPerDiff = 48 * 1024 * 1024

/** One diff, unless that is too large. Then each diff names every file, and shows the text of some. */
const diffsFor = async (edits: AsyncIterable<Edit>, all: Array<Edit>): Promise<Array<string>> => {
  const parts: Array<{ readonly header: string; readonly hunks: string; readonly diff: number }> = []
  let [last, bytes] = [0, 0]
  for await (const edit of edits) {
    const hunks = await patchHunks(asJudged(edit))
    const size = Buffer.byteLength(hunks)
    if (bytes > 0 && bytes + size > bytesPerDiff) [last, bytes] = [last + 1, 0]
    bytes += size
    parts.push({ header: patchHeader(asJudged(edit)), hunks, diff: last })
    all.push(edit)
  }
  return Array.from({ length: parts.length === 0 ? 0 : last + 1 }, (_, index) =>
    parts.map(({ header, hunks, diff }) => (diff === index ? header + hunks : header)).join("")
  )
}

// A diff shows only the changed lines, so rules must read the files that they bind as those are now. The other
// changes are held to the earlier versions as well, or an action could add itself to a list of exceptions.
const askAsChangeSet = (open: Open, edits: AsyncIterable<Edit>, asking: Asking): Answers =>
  Effect.gen(function* () {
    const all: Array<Edit> = []
    const diffs = yield* reading(() => diffsFor(edits, all))
    const today = yield* reading(() => withBoundFilesOfToday(open.plan.root, open.rules))
    const options = yield* optionsUnder(open, today, asking)
    const answers = yield* Effect.forEach(diffs, (diff) => answerTo(Covenant.checkChangeSet({ ...options, diff })))
    const rebound = changedRuleFiles(open.rules, today)
    if (rebound.length === 0 || answers.some(({ _tag }) => _tag === "Blocked")) return answers
    const others = all.filter(({ path }) => !rebound.includes(path))
    const underEarlier = yield* askAsEdits(open, others, asking)
    return [...answers, ...underEarlier.filter(({ _tag }) => _tag === "Blocked")]
  })

export const judgeEdits = (
  open: Open,
  edits: AsyncIterable<Edit>,
  asking: Asking
): Effect.Effect<Judgment, Unjudged, Covenant.Covenant> =>
  Effect.map((open.plan.changeSet ? askAsChangeSet : askAsEdits)(open, edits, asking), (answers) => {
    const findings = answers.flatMap((answer) => answer.findings ?? [])
    const blockingFirst = findings.sort((a, b) => Number(b.level === "block") - Number(a.level === "block"))
    return {
      refusals: answers.filter((answer) => answer._tag === "Blocked"),
      advisories: answers.map((answer) => (answer._tag === "Upheld" ? answer.advisories : "")).join(""),
      findings: blockingFirst.slice(0, maxFindings)
    }
  })

const linesShown = 100

/** The refusals of all the calls as one. */
export const blockedFor = ({ refusals, findings }: Judgment): Blocked => {
  const lines = refusals.flatMap(({ reason }) => reason.trimEnd().split("\n"))
  const rest = lines.length > linesShown ? [`and ${lines.length - linesShown} more lines`] : []
  const fault = refusals.find((refusal) => refusal.fault !== undefined)?.fault
  return new Blocked({
    reason: [...lines.slice(0, linesShown), ...rest, ""].join("\n"),
    findings,
    ...(fault && { fault })
  })
}

const accounts = new WeakMap<Blocked, string>()

/** The end of a refusal's reason, which says what became of the changes. */
export const accountOf = (refusal: Blocked): string | undefined => accounts.get(refusal)

export const withAccount = (refusal: Blocked | Unjudged, account: string): Blocked | Unjudged => {
  const reason = `${refusal.reason.trimEnd()}\n${account}\n`
  if (refusal._tag === "Unjudged") return new Unjudged({ kind: refusal.kind, reason })
  const blocked = new Blocked({ reason, findings: refusal.findings, ...(refusal.fault && { fault: refusal.fault }) })
  accounts.set(blocked, account)
  return blocked
}
