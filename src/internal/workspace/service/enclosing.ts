// The steps that a piece of work is a part of. A fiber has them in its context, and a child process in a variable.
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"

export interface EnclosingSteps {
  /** The transactions whose action this is, the outermost first. */
  readonly ids: ReadonlyArray<string>
  /** The write whose handler this is. Writes that the handler makes must not wait for it. */
  readonly writeId?: string | undefined
  /** Tells the transactions that a child process carries their ids. */
  readonly onChild?: (() => void) | undefined
}

export class Enclosing extends Context.Reference<Enclosing>()("polydeukes-effect/EnclosingSteps", {
  defaultValue: (): EnclosingSteps => ({ ids: [] })
}) {}

const inheritedIds = (): Array<string> => process.env.POLYDEUKES_TRANSACTION?.split(" ") ?? []

/** The transactions around this fiber, those of parent processes included. */
export const enclosingIds: Effect.Effect<ReadonlyArray<string>> = Effect.map(Enclosing, ({ ids }) => [
  ...inheritedIds(),
  ...ids
])

/**
 * The variables for a child that an action starts. They let a transaction in the child nest, and let this one find the
 * child's descendants. Outside a transaction there are none.
 */
export const transactionEnv: Effect.Effect<Readonly<Record<string, string>>> = Effect.map(
  Enclosing,
  ({ ids, onChild }) => {
    onChild?.()
    return ids.length === 0 ? {} : { POLYDEUKES_TRANSACTION: [...inheritedIds(), ...ids].join(" ") }
  }
)
