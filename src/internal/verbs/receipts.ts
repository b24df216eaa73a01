// A layer may have work to do after its check has answered, such as logging that a person approved the call. The layer
// leaves that work as a receipt in the fiber's context, so it reaches the caller through any layers in between.
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type { Unjudged, Verdict } from "../../Verdict.js"

export interface Receipt {
  /** The caller runs this after a person has approved the call, and before it acts on that. */
  readonly approved?: Effect.Effect<void, Unjudged>
  /** After the check of a command's text, the caller passes this the verdict on what the command changed. */
  readonly concluded?: (verdict: Verdict) => Effect.Effect<void, Unjudged>
  /** `guard` wraps its action in this. */
  readonly around?: <A, E, R>(action: Effect.Effect<A, E, R>) => Effect.Effect<A, E, R>
}

class Receipts extends Context.Tag("polydeukes-effect/Receipts")<Receipts, Array<Receipt>>() {}

export const leaveReceipt = (receipt: Receipt): Effect.Effect<void> =>
  Effect.map(Effect.serviceOption(Receipts), (receipts) => {
    if (Option.isSome(receipts)) receipts.value.push(receipt)
  })

/** Runs a check, and adds the receipts that it leaves to `receipts`. */
export const collectingReceipts = <A, E, R>(
  check: Effect.Effect<A, E, R>,
  receipts: Array<Receipt>
): Effect.Effect<A, E, R> => Effect.provideService(check, Receipts, receipts)

/** Runs each receipt's `approved`. If an approval cannot be logged, this fails and the call is not permitted. */
export const recordApproval = (receipts: ReadonlyArray<Receipt>): Effect.Effect<void, Unjudged> =>
  Effect.forEach(receipts, ({ approved }) => approved ?? Effect.void, { discard: true })

export const recordConclusion = (receipts: ReadonlyArray<Receipt>, verdict: Verdict): Effect.Effect<void, Unjudged> =>
  Effect.forEach(receipts, ({ concluded }) => concluded?.(verdict) ?? Effect.void, { discard: true })
