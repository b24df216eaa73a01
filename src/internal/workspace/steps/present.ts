// Shows a proposed call to the judge in the light of the project: whose files it changes, and what its commands do.
import * as Effect from "effect/Effect"
import type { CovenantInput, ToolCall } from "../../../CovenantInput.js"
import type { Unjudged } from "../../../Verdict.js"
import { Fault } from "../../core/fault.js"
import type { Config } from "../../engine/config/config.js"
import { type Edit, sideWithText } from "../authorship/edit.js"
import { basesAt, noBaseNote, withOwnFiles } from "../authorship/ownFiles.js"
import { explained, onFiles } from "../service/attempt.js"
import { coverageOf } from "../snapshot/coverage.js"
import { openLedger } from "../store/ledger.js"
import { commandsIn, withConfigReadable, withPlainWrites } from "./commands.js"
import type { Planned } from "./plan.js"
import { currentConfig } from "./rules.js"
import { reachedPath } from "./write.js"

export interface Presented {
  readonly input: CovenantInput
  /** What to add to a refusal, in whole sentences. */
  readonly notes: ReadonlyArray<string>
}

/** A change to the agent's own file is shown as its creation, and its deletion is not shown at all. */
const withOwnChanges = Effect.fnUntraced(function* (planned: Planned, config: Config, input: CovenantInput) {
  const { plan, home } = planned
  const editOf = ({ fileChange: change }: ToolCall): Edit | undefined => {
    const origin = change && change.kind !== "create" ? reachedPath(plan.root, change) : undefined
    if (change === undefined || origin === undefined) return undefined
    const after = change.kind === "delete" ? undefined : sideWithText(change.post)
    return { path: change.path, origin, source: "disk", before: sideWithText(""), after }
  }
  const edits = yield* onFiles("cannot read the project", () => input.toolCalls.map(editOf))
  const ownership = {
    root: plan.root,
    config,
    coverage: coverageOf(config, []),
    ledger: openLedger(home),
    basesOf: basesAt(plan.base, planned.gitDeadline)
  }
  const { edits: shown, strict } = yield* withOwnFiles(
    ownership,
    edits.filter((edit) => edit !== undefined)
  )
  const asBefore = new Set(shown)
  const toolCalls = input.toolCalls.flatMap((call, index): Array<ToolCall> => {
    const edit = edits[index]
    if (edit === undefined || asBefore.has(edit)) return [call]
    return edit.after ? [{ ...call, fileChange: { kind: "create", path: edit.path, post: edit.after.text() } }] : []
  })
  return { input: { ...input, toolCalls }, notes: strict.length > 0 ? [noBaseNote(strict, plan.base)] : [] }
})

/** `input` must be valid. A config that does not load is left for the judge to refuse. */
export const present = (
  planned: Planned,
  input: CovenantInput,
  inTransaction: boolean
): Effect.Effect<Presented, Unjudged> =>
  Effect.suspend(() => {
    const { root } = planned.plan
    const hasCommand = commandsIn(input).length > 0
    const readable = hasCommand ? withConfigReadable(root, input, inTransaction) : input
    const asItIs = Effect.succeed<Presented>({ input: readable, notes: [] })
    const needsRules =
      (hasCommand && !inTransaction) ||
      input.toolCalls.some(({ fileChange }) => fileChange && fileChange.kind !== "create")
    if (!needsRules) return asItIs
    return Effect.flatMap(currentConfig(planned.plan), (config) =>
      config === undefined || config instanceof Fault
        ? asItIs
        : withOwnChanges(planned, config, inTransaction ? readable : withPlainWrites(root, config, readable))
    )
  }).pipe(Effect.catchAllDefect((defect) => Effect.fail(explained("cannot read the project")(defect))))
