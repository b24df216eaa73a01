import { ensure, fail } from "../../core/fault.js"
import { compileRegex, globally } from "../runtime/regex.js"
import { type Fields, inWrittenOrder, isArray, isName, isObject, isString, own } from "../../core/values.js"
import { parseJson } from "../runtime/orderedJson.js"
import { type Item, orderOf, stringForm } from "./items.js"
import { readPredicates } from "./predicates.js"

/** `undefined` means that a value is not valid JSON, the one way in which a step can fail. */
export type Step = (items: ReadonlyArray<Item>) => ReadonlyArray<Item> | undefined

type Definition = readonly [takes: ReadonlyArray<string>, compile: (step: Fields) => Step]

const text = (step: Fields, key: string): string => {
  const value = step[key]
  ensure(isName(value), `'${step.op}' needs '${key}' as a non-empty string`)
  return value
}

const regex = (step: Fields): RegExp => {
  const source = text(step, "re")
  const { op, i = false } = step
  ensure(typeof i === "boolean", `'${op}' takes 'i' as a boolean`)
  return compileRegex(source, i ? "i" : "") ?? fail(`'${op}' cannot compile the expression '${source}'`)
}

type Emit = (key: string, value: unknown, at?: Item["at"]) => void

/** A step that turns each item into any number of items. */
const each =
  (expand: (item: Item, emit: Emit) => void): Step =>
  (items) => {
    const result: Array<Item> = []
    let from: Item
    const emit: Emit = (key, value, at) => void result.push({ key, value, from, at })
    for (from of items) expand(from, emit)
    return result
  }

const eachObject = (expand: (value: Fields, emit: Emit, key: string) => void): Step =>
  each(({ key, value }, emit) => isObject(value) && expand(value, emit, key))

const eachInSnapshot = (list: "toolCalls" | "userMessages", pick: (element: Fields, snapshot: Fields) => unknown) =>
  eachObject((snapshot, emit) => {
    const elements = snapshot[list]
    if (!isArray(elements) || !isArray(snapshot.toolCalls) || !isArray(snapshot.userMessages)) return
    for (const element of elements.filter(isObject)) {
      const picked = pick(element, snapshot)
      if (picked !== undefined) emit(stringForm(element.index), picked)
    }
  })

const extended = (fields: Fields, key: string, value: unknown): Fields =>
  inWrittenOrder([...Object.entries(fields), [key, value]])

const emitLeaves = (fields: Fields, emit: Emit, prefix = "", path: ReadonlyArray<string> = []): void => {
  for (const [key, value] of Object.entries(fields)) {
    const dotted = prefix === "" ? key : `${prefix}.${key}`
    if (isObject(value)) emitLeaves(value, emit, dotted, [...path, key])
    else emit(dotted, dotted, [...path, key])
  }
}

/** Every use shares one function, so that disciplines share its result. */
const bare = (step: Step): Definition => [[], () => step]

// In the order in which a fault lists them.
export const steps: Readonly<Record<string, Definition>> = {
  json: bare((items) => {
    try {
      return items.map((from) => ({ key: from.key, value: parseJson(stringForm(from.value)), from, at: [] }))
    } catch {
      // Reported as a discipline that cannot judge.
      return undefined
    }
  }),
  select: [
    ["path"],
    (step) => {
      const path = text(step, "path").split(".")
      return each(({ key, value }, emit) => {
        const found = path.reduce((inner, name) => (isObject(inner) ? own(inner, name) : undefined), value)
        if (isArray(found)) found.forEach((element, i) => emit(String(i), element, [...path, i]))
        else if (found !== undefined) emit(key, found, path)
      })
    }
  ],
  items: bare(
    each(({ value }, emit) => isArray(value) && value.forEach((element, i) => emit(String(i), element, [i])))
  ),
  keyBy: [
    ["field"],
    (step) => {
      const field = text(step, "field")
      return eachObject((value, emit) => {
        const key = own(value, field)
        if (key !== undefined && typeof key !== "object") emit(String(key), value)
      })
    }
  ],
  keyByPattern: [
    ["re", "i"],
    (step) => {
      const pattern = regex(step)
      ensure(new RegExp(`|${pattern.source}`).exec("")!.length > 1, "'keyByPattern' needs at least one capture group")
      return each(({ value }, emit) => {
        const key = pattern.exec(stringForm(value))?.[1]
        if (key !== undefined) emit(key, value, pattern)
      })
    }
  ],
  allMatches: [
    ["re", "i"],
    (step) => {
      const pattern = globally(regex(step))
      return each(({ value }, emit) => {
        const searched = stringForm(value)
        // Not `matchAll`, which copies the pattern for every item. A deadline may have stopped the last search midway.
        pattern.lastIndex = 0
        for (let match = pattern.exec(searched); match !== null; match = pattern.exec(searched)) {
          if (match[0] === "") pattern.lastIndex++
          const key = match[match.length > 1 ? 1 : 0]
          if (key !== undefined) emit(key, match[0], match.index)
        }
      })
    }
  ],
  field: [
    ["name"],
    (step) => {
      const name = text(step, "name")
      return eachObject((value, emit, key) => emit(key, own(value, name), [name]))
    }
  ],
  filter: [
    ["when"],
    ({ when }) => {
      const holds = readPredicates("filter", when)
      return (items) => items.filter(holds)
    }
  ],
  afterLast: [
    ["when"],
    ({ when }) => {
      const holds = readPredicates("afterLast", when)
      return (items) => items.slice(items.findLastIndex(holds) + 1)
    }
  ],
  flattenKeys: bare(eachObject((value, emit) => emitLeaves(value, emit))),
  sort: bare((items) => items.toSorted(orderOf(items))),
  lines: bare(
    each(({ value }, emit) => {
      const whole = stringForm(value)
      for (let start = 0, number = 1; start < whole.length; number++) {
        const lineFeed = whole.indexOf("\n", start)
        const end = lineFeed < 0 ? whole.length : lineFeed
        const trimmed = whole.slice(start, end).trim()
        if (trimmed !== "") emit(String(number), trimmed, start)
        start = end + 1
      }
    })
  ),
  matches: [
    ["re", "i"],
    (step) => {
      const pattern = regex(step)
      return each(({ key, value }, emit) => pattern.test(stringForm(value)) && emit(key, value, pattern))
    }
  ],
  toolUses: [
    ["names", "subagentType"],
    ({ names, subagentType }) => {
      ensure(names === undefined || isArray(names), "'toolUses' takes 'names' as an array of tool names")
      ensure(subagentType === undefined || isString(subagentType), "'toolUses' takes 'subagentType' as a string")
      return eachInSnapshot("toolCalls", (call) => {
        const spawned = isObject(call.args) ? call.args.subagent_type : undefined
        const isNamed = names === undefined || names.includes(call.name)
        return isNamed && (subagentType === undefined || spawned === subagentType) ? call : undefined
      })
    }
  ],
  userTexts: [
    ["re", "i"],
    (step) => {
      const pattern = regex(step)
      return eachInSnapshot("userMessages", (message, { observedAtMs }) =>
        pattern.test(stringForm(message.text)) ? extended(message, "observedAtMs", observedAtMs) : undefined
      )
    }
  ],
  agentType: [
    ["is"],
    (step) => {
      const wanted = text(step, "is")
      return each(({ value }, emit) =>
        (isArray(value) ? value : [value]).forEach((record, i) => {
          if (isObject(record) && record.agentType === wanted) emit(String(i), record, isArray(value) ? [i] : undefined)
        })
      )
    }
  ],
  first: bare((items) => items.slice(0, 1)),
  drop: [
    ["n"],
    ({ n }) => {
      ensure(typeof n === "number" && Number.isInteger(n) && n >= 0, "'drop' needs 'n' as a non-negative integer")
      return (items) => items.slice(n)
    }
  ],
  ageMs: bare(
    eachObject((value, emit, key) => {
      const { observedAtMs, timestampMs } = value
      if (typeof observedAtMs !== "number" || typeof timestampMs !== "number" || observedAtMs < timestampMs) return
      emit(key, extended(value, "ageMs", observedAtMs - timestampMs))
    })
  )
}
