// What a host hands to the guard, and what it gets back.
import type * as Effect from "effect/Effect"
import type * as Covenant from "../../../Covenant.js"
import type { CovenantInput } from "../../../CovenantInput.js"
import type { Blocked, Finding, Unjudged } from "../../../Verdict.js"
import { invalidInput } from "../../verbs/failures.js"
import type { Surrounding } from "../../verbs/guardedWrites.js"

export interface Call<A, E, R> {
  readonly covenant: Covenant.Service
  readonly tool: string
  readonly args: unknown
  /** Builds the evidence. It runs again after a person's yes, to see whether the files have changed meanwhile. */
  readonly describe: Effect.Effect<CovenantInput, unknown, R>
  /** All of the tool's work: the write lock and the transaction end when this does. */
  readonly run: Effect.Effect<A, E>
  /** Takes the place of `run` in a transaction. */
  readonly runInTransaction?: Effect.Effect<A, E> | undefined
  /** The transactions to nest in, for a host whose tools run behind promises, where Effect's context does not reach. */
  readonly enclosing?: Effect.Effect<Surrounding> | undefined
  /** True if `run` only starts a command, and so cannot be waiting for another call of this process. */
  readonly isBareCommand?: boolean | undefined
  /** For a call that was worked out from a file's earlier text: ends it, if that text changed while a person was asked. */
  readonly whenOutdated?: Effect.Effect<never, E> | undefined
}

export type Refusal = Blocked | Unjudged

/** What the judge had to say about a call that it allowed. */
export interface Advice {
  readonly advisories: string
  readonly findings: ReadonlyArray<Finding>
}

/** A yes settles the findings that blocked a call. The model has yet to hear the others. */
export const advisoryFindings = (findings: ReadonlyArray<Finding> = []): ReadonlyArray<Finding> =>
  findings.filter(({ level }) => level === "advise")

export type Outcome<A> =
  | { readonly _tag: "Ran"; readonly value: A; readonly advice: Advice }
  /** The tool did not run. There is an `input` if the call got as far as the judge. */
  | { readonly _tag: "Refused"; readonly refusal: Refusal; readonly input?: CovenantInput }
  /** The tool ran in a transaction, which refused its changes. There is no `value` if the tool failed. */
  | { readonly _tag: "RefusedAfter"; readonly refusal: Refusal; readonly value?: A }

export const unmapped = (tool: string): Unjudged => invalidInput(`the guard has no mapping for the tool ${tool}`)
