// A call history lists the finished tool calls of one conversation, and only ever grows. Every check in a long
// conversation carries all of those calls. The verbs, the engine and the replay log can each tell that an array came
// from a call history, so they process each call once instead of once for every check.
import { copyJson, toBytes } from "./json.js"
import { NoAnswer } from "./outcome.js"
import { type Fields, isObject, isString } from "./values.js"

export interface FinishedCall {
  readonly name: string
  readonly args?: Fields | undefined
  readonly succeeded?: boolean | undefined
}

export interface CallHistory {
  readonly append: (call: FinishedCall) => void
  /** Returns the calls so far, for `session.toolCalls`. To any other code the result is an ordinary frozen array. */
  readonly snapshot: () => ReadonlyArray<FinishedCall>
}

/**
 * The hidden part of a snapshot, which ties it to its call history. If two snapshots come from the same history, the
 * longer one starts with the calls of the shorter one.
 */
export interface Lineage {
  /** The size of the snapshot's calls as JSON. */
  readonly bytes: number
  /** A cache of what each reader has computed from the calls so far. All snapshots of one history share it. */
  readonly derived: Map<unknown, unknown>
}

const lineage = Symbol("lineage")

/** Returns `undefined` if the array is not a snapshot of a call history. */
export const lineageOf = (calls: ReadonlyArray<unknown>): Lineage | undefined =>
  (calls as { readonly [lineage]?: Lineage })[lineage]

const deepFreeze = <A>(json: A): A => {
  if (typeof json === "object" && json !== null) Object.values(Object.freeze(json)).forEach(deepFreeze)
  return json
}

const isWellFormed = ({ name, args, succeeded }: FinishedCall): boolean =>
  isString(name) && (args === undefined || isObject(args)) && (succeeded === undefined || succeeded === !!succeeded)

export const makeCallHistory = (): CallHistory => {
  const calls: Array<FinishedCall> = []
  const derived = new Map<unknown, unknown>()
  let [isValid, bytes] = [true, 0]
  return {
    append: ({ name, args, succeeded }) => {
      const call = { name, args, succeeded }
      // In an input, the call sits three levels deep. Wrapping it as deeply here applies the same limit on nesting.
      const copied = copyJson("call", [[[call]]])
      if (copied instanceof NoAnswer || !isWellFormed(call)) {
        // Later snapshots get no lineage. They are then validated like any array, and the error names the bad call.
        isValid = false
        calls.push(call)
      } else {
        calls.push(deepFreeze((copied as [[[FinishedCall]]])[0][0][0]))
        bytes += toBytes(JSON.stringify(call)).length
      }
    },
    snapshot: () =>
      Object.freeze(Object.defineProperty(calls.slice(), lineage, { value: isValid ? { bytes, derived } : undefined }))
  }
}
