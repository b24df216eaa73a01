// The shape of an entry, which both the writer and the reader check. A check's input is checked only as far as reading
// the log needs. The verb validated it fully before it was recorded, and does so again in a rejudge.
import { judgeFaults, kinds } from "../core/outcome.js"
import {
  anyObject,
  arrayOf,
  boolean,
  exactly,
  expecting,
  having,
  oneOf,
  optional,
  refined,
  type Shape,
  text
} from "../core/shape.js"
import { type Fields, isArray, isObject, isString } from "../core/values.js"
import { failureStatuses, statuses } from "./format.js"

const number = expecting("number", Number.isFinite)
const hash = expecting("a hash", (value) => isString(value) && /^[0-9a-f]{64}$/.test(value))

const recordOf = (what: string, fits: (value: unknown) => boolean): Shape =>
  expecting(what, (value) => isObject(value) && Object.values(value).every(fits))

const nonEmpty = (element: Shape): Shape =>
  refined<ReadonlyArray<unknown>>(arrayOf(element), (list) => list.length > 0, ": must not be empty")

/** Accepts an object that has the shape which its field `key` selects. */
const taggedBy = (key: string, members: Record<string, Record<string, Shape>>, common = {}): Shape => {
  const hasTag = having({ [key]: oneOf(...Object.keys(members)) })
  const shapes = new Map<unknown, Shape>(
    Object.entries(members).map(([tag, fields]) => [tag, exactly({ [key]: text, ...fields, ...common })])
  )
  return (value) => hasTag(value) ?? shapes.get((value as Fields)[key])!(value)
}

const ifItHas =
  (key: string, withKey: Shape, withoutKey: Shape): Shape =>
  (value) =>
    isObject(value) && key in value ? withKey(value) : withoutKey(value)

const storedList = (item: Shape): Shape => {
  const [whole, addition] = [arrayOf(item), exactly({ after: optional(hash), add: arrayOf(item) })]
  return (value) => (isArray(value) ? whole(value) : addition(value))
}

const call = having({ name: text, args: optional(anyObject), fileChange: optional(having({ path: text })) })

const input = having({
  toolCalls: arrayOf(call),
  session: optional(having({ userMessages: storedList(having({ text })), toolCalls: storedList(call) }))
})

const settings = { enforce: oneOf("block", "advise"), configLayer: optional(text), redact: optional(arrayOf(text)) }
const files = optional(recordOf("texts by path", (value) => value === null || isString(value)))

const checkRequest = ifItHas(
  "input",
  exactly({ ...settings, input }),
  ifItHas(
    "diffBase64url",
    exactly({ ...settings, diffBase64url: text, files }),
    exactly({ ...settings, diff: text, files })
  )
)

const findings = optional(
  arrayOf(
    exactly({
      rule: text,
      level: oneOf("block", "advise"),
      message: text,
      path: optional(text),
      line: optional(number),
      why: optional(text)
    })
  )
)

const noAnswer = { kind: oneOf(...kinds), reason: text }

const verdict = taggedBy("_tag", {
  Upheld: { advisories: text, findings },
  Blocked: { reason: text, findings, fault: optional(oneOf(...judgeFaults)) },
  Unjudged: noAnswer
})

const searchResult = taggedBy("_tag", { Found: { hits: nonEmpty(anyObject) }, Empty: {}, Unavailable: noAnswer })

const values = recordOf("an object of strings", isString)
const node = { step: number, name: text }

const context = exactly({
  time: text,
  roots: nonEmpty(refined<string>(text, (root) => root.startsWith("/"), ": must be absolute")),
  elapsedMs: optional(number),
  rules: optional(arrayOf(text)),
  version: optional(expecting("2", (value) => value === 2))
})

export const entryShape: Shape = taggedBy(
  "type",
  {
    check: { request: checkRequest, outcome: verdict },
    search: { request: exactly({ query: text, limit: optional(number) }), outcome: searchResult },
    approval: { entry: number },
    command: {
      entry: number,
      command: text,
      outcome: exactly({ _tag: oneOf("Upheld", "Blocked", "Unjudged"), rules: arrayOf(text) })
    },
    start: { pipeline: hash, inputs: values },
    step: node,
    intent: { ...node, args: values },
    result: {
      ...node,
      outcome: ifItHas("values", exactly({ values }), exactly({ status: oneOf(...failureStatuses), error: text }))
    },
    iteration: { step: number, timedOut: boolean },
    end: { ...node, status: oneOf(...statuses), reason: optional(text) }
  },
  { context, hash }
)
