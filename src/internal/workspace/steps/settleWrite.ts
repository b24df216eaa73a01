// Ends a write that another program has made. If its text is not the one that was judged, it is judged again.
import * as Effect from "effect/Effect"
import type * as Covenant from "../../../Covenant.js"
import type { CovenantInput } from "../../../CovenantInput.js"
import { type Blocked, Unjudged } from "../../../Verdict.js"
import { editOf, fileChangeOf, sideOfContent } from "../authorship/edit.js"
import { onStore } from "../service/attempt.js"
import { coverageOf } from "../snapshot/coverage.js"
import type { StepRecord } from "../store/format.js"
import { appendRecord } from "../store/history.js"
import { type OpenFile, removeOpen } from "../store/openSteps.js"
import { partsOfUndo, undoneText } from "./account.js"
import type { Planned } from "./plan.js"
import { judgeProposal } from "./proposal.js"
import { commitRecord, newRecord } from "./record.js"
import { locatedIn, recordedContent, restore } from "./restore.js"
import { landedRecord, readOpenWrite } from "./write.js"

export interface Settling {
  readonly hasFailed: boolean
  readonly check: Covenant.Options
  readonly session: CovenantInput["session"]
}

const inputFor = ({ home, plan }: Planned, record: StepRecord, session: CovenantInput["session"]): CovenantInput => {
  const limits = { coverage: coverageOf(undefined, []), maxFileBytes: Infinity }
  const toolCalls = record.made.files.map(({ path, from, to }) => {
    const [before, after] = [from, to].map((version) =>
      sideOfContent(recordedContent(home, record, version), path, limits)
    )
    const fileChange = fileChangeOf(editOf("disk", path, before, after))
    return { name: plan.tool, args: { file_path: fileChange.path }, fileChange }
  })
  const tools = { mutating: [plan.tool], shell: [], commandArgs: [] }
  return { toolCalls, subagentSpawns: [], userMessages: [], tools, session } as CovenantInput
}

/** Gives `undefined` if the write stays. */
export const settleWrite = (
  planned: Planned,
  file: OpenFile,
  { hasFailed, check, session }: Settling
): Effect.Effect<
  { readonly refusal: Blocked | Unjudged; readonly account: string } | undefined,
  Unjudged,
  Covenant.Covenant
> =>
  Effect.gen(function* () {
    const { home, plan } = planned
    const open = yield* onStore(() => readOpenWrite(home, file))
    if (open === undefined)
      return yield* Effect.fail(
        new Unjudged({ kind: "NotFound", reason: "the saved files from before this call are gone" })
      )
    const landed = yield* onStore(() => landedRecord(home, open, !hasFailed))
    const end = (record: StepRecord) => onStore(() => void [commitRecord(home, record), removeOpen(home, file)])
    if (landed.isCleared || landed.isApproved || !open.record.isCleared) return yield* end(landed)

    const input = yield* onStore(() => inputFor(planned, landed, session))
    const { verdict } = yield* judgeProposal(
      { input, planned, kind: "write", reach: [] },
      { check, transaction: undefined }
    )
    if (verdict._tag === "Upheld") return yield* end({ ...landed, isCleared: true })
    const { findings, reason } = yield* newRecord(planned, "write", verdict)
    const refused = { ...landed, verdict: verdict._tag, findings, reason }
    const targets = landed.made.files.map((change) => ({
      ...locatedIn(plan.root, change),
      wanted: recordedContent(home, landed, change.from)
    }))
    const { files, failures } = yield* restore(planned, refused, { targets, git: [] }, (undone) =>
      appendRecord(home, { ...refused, undone })
    )
    yield* end({ ...refused, undone: { files, git: [] } })
    const account =
      failures.length > 0
        ? `Not undone: ${failures.join(", ")}.`
        : `Undone: ${undoneText(partsOfUndo({ files, git: [] }))}.`
    return { refusal: verdict, account }
  })
