// How a child process learns of the transactions around it.
import * as Effect from "effect/Effect"
import { surrounding } from "../../verbs/guardedWrites.js"

export const inheritedIds = (): Array<string> => process.env.POLYDEUKES_TRANSACTION?.split(" ") ?? []

/**
 * For the environment of a child that an action starts. A transaction in the child then nests, and the child's
 * descendants are ended before the verdict, or by the recovery after a kill. Outside a transaction it is empty.
 */
export const transactionEnv: Effect.Effect<Readonly<Record<string, string>>> = Effect.map(
  surrounding,
  ({ ids, onChild }) => {
    onChild?.()
    return ids.length === 0 ? {} : { POLYDEUKES_TRANSACTION: [...inheritedIds(), ...ids].join(" ") }
  }
)
