// What a host hands to the guard, and what it gets back.
import type * as Effect from "effect/Effect"
import type * as Covenant from "../../../Covenant.js"
import type { CovenantInput } from "../../../CovenantInput.js"
import type { Blocked, Finding, Unjudged, Upheld } from "../../../Verdict.js"
import { invalidInput } from "../../verbs/failures.js"
import type { Transacting } from "../../workspace/transaction/run.js"
import { withAccount } from "../../workspace/transaction/settle.js"

export interface Call<A, E, R> extends Pick<Transacting<never>, "onProgress" | "waiting"> {
  readonly covenant: Covenant.Service
  readonly tool: string
  readonly args: unknown
  /** Builds the evidence. It runs again after a person's yes, to see whether the files have changed meanwhile. */
  readonly describe: Effect.Effect<CovenantInput, unknown, R>
  /** The absolute path of the only file that `run` writes. With it, the call may run beside other writes. */
  readonly writesOnly?: string | undefined
  /** All of the tool's work: the write lock and the transaction end when this does. */
  readonly run: Effect.Effect<A, E>
  /** Takes the place of `run` in a transaction. */
  readonly runInTransaction?: Effect.Effect<A, E> | undefined
  /** `run` only starts a command, and so cannot be waiting for another call of this process. */
  readonly isBareCommand?: boolean | undefined
  /** The call is only judged. It is no step, and `run` must do nothing. */
  readonly isTrial?: boolean | undefined
  /** The host runs its tools behind promises, where Effect's context does not reach. */
  readonly isBehindPromise?: boolean | undefined
  /**
   * Fails the call if its file changed while a person was being asked. Set it for a call whose new text was computed
   * from the old.
   */
  readonly whenOutdated?: Effect.Effect<never, E> | undefined
}

export type Refusal = Blocked | Unjudged

/** What there is to say about a call that was allowed. */
export interface Advice {
  readonly advisories: string
  readonly findings: ReadonlyArray<Finding>
  /** The guard's own sentences, as opposed to the judge's. */
  readonly notes: ReadonlyArray<string>
}

/** A person's yes settles the findings that blocked a call. The model has yet to hear the others. */
export const adviceOf = (verdict: Upheld | Blocked): Advice => ({
  advisories: verdict._tag === "Upheld" ? verdict.advisories : "",
  findings: verdict.findings.filter(({ level }) => level === "advise"),
  notes: []
})

/** The tool did not run. */
export interface Stopped {
  readonly _tag: "Refused"
  readonly refusal: Refusal
  readonly notes?: Advice["notes"]
}

export type Outcome<A> =
  | { readonly _tag: "Ran"; readonly value: A; readonly advice: Advice }
  | Stopped
  /** The tool ran in a transaction, which refused its changes. There is no `value` if the tool failed. */
  | { readonly _tag: "RefusedAfter"; readonly refusal: Refusal; readonly account: string; readonly value?: A }

export type Refused = Exclude<Outcome<unknown>, { _tag: "Ran" }>

/** The refusal that the application gets. After a transaction, its reason ends by saying what was undone. */
export const refusalIn = (outcome: Refused): Refusal =>
  outcome._tag === "Refused" ? outcome.refusal : withAccount(outcome)

export const unmapped = (tool: string): Unjudged => invalidInput(`the guard has no mapping for the tool ${tool}`)
