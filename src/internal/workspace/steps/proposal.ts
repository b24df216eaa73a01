// What happens to a call before it runs, under every guard: it is sorted, shown to the judge, and recorded if refused.
import * as Effect from "effect/Effect"
import * as Covenant from "../../../Covenant.js"
import type { CovenantInput } from "../../../CovenantInput.js"
import { Blocked, type Finding, type Unjudged, Upheld, type Verdict } from "../../../Verdict.js"
import { copyInput } from "../../core/input.js"
import { NoAnswer } from "../../core/outcome.js"
import type { Projects } from "../../engine/adapter/projects.js"
import { isUnjudgedWrite } from "../../engine/judge/unjudgedWrite.js"
import { unjudged } from "../../verbs/failures.js"
import { collectingReceipts, type Receipt } from "../../verbs/receipts.js"
import { onFiles } from "../service/attempt.js"
import { beyondSteps } from "./beyondSteps.js"
import { commandsIn, placedCommands, provesOnlyReading } from "./commands.js"
import { withOwnFindings } from "./ownFindings.js"
import { type Planned, planStep } from "./plan.js"
import { present } from "./present.js"
import { recordWithoutChanges } from "./record.js"
import { projectAt, sharedProjects } from "./secrets.js"
import { asWriteStep, beginWrite, changesIn } from "./write.js"
import { thisProcess } from "../store/openSteps.js"
import type { Settings } from "../transaction/options.js"
import { type Reached, reachOf } from "../transaction/reach.js"

export interface Guarding {
  readonly check: Covenant.Options
  /** Absent when commands run in no transaction. */
  readonly transaction: Settings | undefined
  readonly conversation?: string | undefined
}

export interface Proposal {
  readonly input: CovenantInput
  readonly planned: Planned
  /**
   * - `write`: its changes are known beforehand.
   * - `command`: its changes are judged afterwards, in a transaction.
   * - `reading`: a command whose text proves that it changes nothing.
   * - `other`: it is judged by its description alone.
   */
  readonly kind: "write" | "command" | "reading" | "other"
  /** Empty unless the kind is `command`. */
  readonly reach: ReadonlyArray<Reached>
}

export interface Judged {
  readonly verdict: Verdict
  readonly receipts: ReadonlyArray<Receipt>
  /** What the guard adds to a refusal, in whole sentences. */
  readonly notes: ReadonlyArray<string>
}

const kindOf = (root: string, input: CovenantInput, { transaction }: Guarding): Proposal["kind"] => {
  const runsCommand = input.toolCalls.some(({ name }) => input.tools?.shell.includes(name))
  if (runsCommand && transaction !== undefined) return provesOnlyReading(root, input) ? "reading" : "command"
  return changesIn(input).length > 0 ? "write" : "other"
}

export const propose = (tool: string, given: CovenantInput, settings: Guarding): Effect.Effect<Proposal, Unjudged> =>
  Effect.flatMap(sharedProjects, (projects) => {
    const copy = copyInput(given)
    if (copy instanceof NoAnswer) return Effect.fail(unjudged(copy))
    const input = copy as CovenantInput
    const { check, transaction, conversation } = settings
    const options = { ...transaction, ...check, tool, command: commandsIn(input)[0], conversation, actor: input.actor }
    return Effect.flatMap(planStep(options), (planned) =>
      onFiles("cannot read the project", () => {
        const { root, command } = planned.plan
        // A person may have made a secret file since the last search, and a command could print it.
        if (command !== undefined) projectAt(projects, root).refresh()
        const kind = kindOf(root, input, settings)
        return {
          input,
          planned,
          kind,
          reach: kind === "command" ? reachOf(planned.plan, placedCommands(root, input)) : []
        }
      })
    )
  })

const withoutAdviceToTransact = (verdict: Verdict): Verdict => {
  if (verdict._tag === "Unjudged" || !verdict.findings.some(isUnjudgedWrite)) return verdict
  const findings = verdict.findings.filter((finding) => !isUnjudgedWrite(finding))
  return verdict._tag === "Upheld"
    ? new Upheld({ advisories: verdict.advisories, findings })
    : new Blocked({ reason: verdict.reason, findings })
}

type FindingsIn = (projects: Projects) => ReadonlyArray<Finding>

/** Adds the findings that the judge cannot make. They are all about commands. */
const withGuardsFindings = <A, E>(
  check: Effect.Effect<A, E, Covenant.Covenant>,
  { input, planned, kind, reach }: Proposal,
  ofHost: FindingsIn
): Effect.Effect<A, E | Unjudged, Covenant.Covenant> =>
  planned.plan.command === undefined && kind !== "command"
    ? check
    : Effect.gen(function* () {
        const projects = yield* sharedProjects
        const own = yield* onFiles("cannot read the project", () => [
          ...(kind === "reading" ? [] : beyondSteps(projects, planned.plan.root, input, reach)),
          ...ofHost(projects)
        ])
        const covenant = withOwnFindings(yield* Covenant.Covenant, () => own)
        return yield* Effect.provideService(check, Covenant.Covenant, covenant)
      })

/** `ofHost` gives the host's own findings about the call's commands. Each of them blocks. */
export const judgeProposal = (
  proposal: Proposal,
  { check }: Guarding,
  ofHost: FindingsIn = () => []
): Effect.Effect<Judged, never, Covenant.Covenant> =>
  Effect.suspend(() => {
    const { input, planned, kind } = proposal
    const receipts: Array<Receipt> = []
    let notes: ReadonlyArray<string> = []
    const checked = Effect.flatMap(present(planned, input, kind === "command" || kind === "reading"), (presented) => {
      notes = presented.notes
      const asked = Covenant.checkCovenant({ ...check, input: presented.input })
      return collectingReceipts(withGuardsFindings(asked, proposal, ofHost), receipts)
    })
    return Effect.map(Covenant.verdict(checked), (verdict) => ({
      verdict: kind === "command" ? withoutAdviceToTransact(verdict) : verdict,
      receipts,
      notes
    }))
  })

const warnUnrecorded = ({ reason }: Unjudged): Effect.Effect<void> =>
  Effect.logWarning(`a step goes unrecorded: ${reason}`)

/**
 * Records a call that was refused, or whose changes are not tracked. A failure only warns, since there is nothing to
 * undo.
 */
export const recordProposal = (
  { input, planned, kind }: Proposal,
  verdict: Verdict,
  isApproved: boolean = false
): Effect.Effect<void> => {
  const [call] = input.toolCalls
  const target = call?.fileChange?.path ?? call?.args?.file_path
  const fields = {
    ...(isApproved && ({ verdict: "Upheld", isApproved } as const)),
    ...(typeof target === "string" && { target })
  }
  const recorded = recordWithoutChanges(planned, kind === "write" ? "write" : "command", verdict, fields)
  return Effect.catchAll(recorded, warnUnrecorded)
}

/** Runs a write as a step. If its files cannot be saved first, it is refused, unless transactions are turned off. */
export const runAsWrite = <A, E, R, B, E2>(
  write: Effect.Effect<A, E, R>,
  { input, planned }: Proposal,
  { verdict, transaction }: Pick<Judged, "verdict"> & Pick<Guarding, "transaction">,
  refuse: (refusal: Unjudged) => Effect.Effect<B, E2>
): Effect.Effect<A | B, E | E2, R> =>
  Effect.uninterruptibleMask((restore) =>
    Effect.matchEffect(
      beginWrite(planned, changesIn(input), { verdict, isApproved: verdict._tag === "Blocked" }, thisProcess()),
      {
        onSuccess: (open) => asWriteStep(restore(write), planned, open),
        onFailure: (error): Effect.Effect<A | B, E | E2, R> =>
          transaction ? refuse(error) : Effect.zipRight(warnUnrecorded(error), restore(write))
      }
    )
  )
