import { ensure } from "../../core/fault.js"
import { type Fields, isArray, isName, isObject, isString, own } from "../../core/values.js"
import { isDistinctPair, isPaired, type Pipelines } from "./pipelines.js"
import { at, quotedList } from "./place.js"
import { type Relation, relations } from "./relations.js"

export interface RelateEntry {
  readonly id: string
  readonly op: string
  readonly relation: Relation
  readonly of: string
  /** The second extract, for a relation that has one. */
  readonly other: string | undefined
  readonly strict: boolean
  readonly messages: { readonly left: string; readonly right: string }
}

const operandNames = (op: string, written: Fields, { operands }: Relation): ReadonlyArray<string> => {
  if (op === "equal") {
    ensure(isDistinctPair(written.of), "relation equal takes 'of' as two distinct extract names")
    return written.of
  }
  return operands.map((key) => {
    const name = written[key]
    ensure(isName(name), `relation ${op} needs '${key}' as an extract name`)
    return name
  })
}

const readEntry = (place: string, id: string, entry: Fields, pipelines: Pipelines): RelateEntry =>
  at(`${place} '${id}'`, (only) => {
    const { relation: written, message, messageBySide } = entry
    ensure(isObject(written), "relation must be an object")
    const op = isString(written.op) ? written.op : ""
    const relation = own(relations, op)
    ensure(relation, `relation op is '${op}' — must be one of ${quotedList(Object.keys(relations))}`)
    only(written, ["op", ...relation.operands, ...(relation.options ?? [])])
    const { strict = false } = written
    ensure(typeof strict === "boolean", "relation ordered strict must be a boolean")

    const names = operandNames(op, written, relation)
    for (const name of names) {
      ensure(pipelines.has(name), `references '${name}', which no extract in scope defines`)
      ensure(
        isPaired(pipelines.get(name)) === (op === "unchanged"),
        op === "unchanged"
          ? `'unchanged' compares a before/after pair, and '${name}' reads a single state`
          : `'${op}' takes a single extraction, and '${name}' reads a before/after pair`
      )
    }
    const common = { id, op, relation, of: names[0]!, other: names[1], strict }

    ensure(
      (message === undefined) !== (messageBySide === undefined),
      "needs exactly one of 'message' and 'messageBySide'"
    )
    if (message !== undefined) {
      ensure(isName(message), "message must be a non-empty string")
      return { ...common, messages: { left: message, right: message } }
    }
    ensure(op === "equal", `carries messageBySide on ${op} — only equal has two sides`)
    ensure(isObject(messageBySide), "messageBySide must be an object")
    only(messageBySide, ["left", "right"])
    const { left, right } = messageBySide
    ensure(isName(left) && isName(right), "messageBySide needs a non-empty 'left' and 'right'")
    return { ...common, messages: { left, right } }
  })

/**
 * Reads a `relate` array and adds its ids to `ids`. Ids must be unique across a rule's body and its `witness` block.
 */
export const readRelate = (
  place: string,
  list: unknown,
  pipelines: Pipelines,
  ids: Set<string>
): Array<RelateEntry> => {
  ensure(isArray(list) && list.length > 0, `${place}: must be a non-empty array`)
  return list.map((entry, index) => {
    const entryPlace = `${place}[${index}]`
    ensure(isObject(entry), `${entryPlace}: the entry must be an object`)
    const id = at(entryPlace, (only) => {
      only(entry, ["id", "relation", "message", "messageBySide"])
      ensure(isName(entry.id), "id must be a non-empty string")
      ensure(!ids.has(entry.id), `duplicates the entry id '${entry.id}'`)
      return entry.id
    })
    ids.add(id)
    return readEntry(entryPlace, id, entry, pipelines)
  })
}
