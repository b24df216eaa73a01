// A conversation's finished tool calls, which only ever grow. Every check of a long conversation carries all of them,
// so the verbs, the engine and the log each recognise a history, and handle each of its calls once.
import { copyJson } from "./json.js"
import { NoAnswer } from "./outcome.js"
import { type Fields, isObject, isString } from "./values.js"

export interface FinishedCall {
  readonly name: string
  readonly args?: Fields | undefined
  readonly succeeded?: boolean | undefined
}

export interface History {
  readonly append: (call: FinishedCall) => void
  /** The calls so far, for `session.toolCalls`. To any other code it is an ordinary frozen array. */
  readonly snapshot: () => ReadonlyArray<FinishedCall>
}

const histories = new WeakMap<ReadonlyArray<unknown>, History>()

/** The history that these calls are a snapshot of. Of two snapshots of one history, the longer extends the shorter. */
export const historyOf = (calls: ReadonlyArray<unknown>): History | undefined => histories.get(calls)

const deepFreeze = <A>(json: A): A => {
  if (typeof json === "object" && json !== null) Object.values(Object.freeze(json)).forEach(deepFreeze)
  return json
}

const isWellFormed = ({ name, args, succeeded }: FinishedCall): boolean =>
  isString(name) && (args === undefined || isObject(args)) && (succeeded === undefined || succeeded === !!succeeded)

export const makeHistory = (): History => {
  const calls: Array<FinishedCall> = []
  let isValid = true
  const history: History = {
    append: ({ name, args, succeeded }) => {
      const call = { name, args, succeeded }
      // Copied at the depth that it has in an input, so that the limit on nesting is the same.
      const copied = copyJson("call", [[[call]]])
      if (copied instanceof NoAnswer || !isWellFormed(call)) {
        // Later snapshots are validated like any other array, which names the fault by its place.
        isValid = false
        calls.push(call)
      } else calls.push(deepFreeze((copied as [[[FinishedCall]]])[0][0][0]))
    },
    snapshot: () => {
      const snapshot = Object.freeze(calls.slice())
      if (isValid) histories.set(snapshot, history)
      return snapshot
    }
  }
  return history
}
