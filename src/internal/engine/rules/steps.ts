import { ensure, fail } from "../../core/fault.js"
import { type Fields, inWrittenOrder, isArray, isName, isObject, isString, own } from "../../core/values.js"
import { spend } from "../runtime/deadline.js"
import { parseExactJson } from "../runtime/exactJson.js"
import { type Item, orderOf, stringForm } from "./items.js"
import { compilePattern, type Pattern } from "./patterns.js"
import { readPredicates } from "./predicates.js"
import { each, eachObject, type Emit, forEachLine, type ExtractStep, overWholeList } from "./stepKinds.js"

type StepDefinition = readonly [takes: ReadonlyArray<string>, compile: (step: Fields) => ExtractStep]

const nameAt = (step: Fields, key: string): string => {
  const value = step[key]
  ensure(isName(value), `'${step.op}' needs '${key}' as a non-empty string`)
  return value
}

const patternOf = (step: Fields): Pattern => {
  const source = nameAt(step, "re")
  const { op, i = false } = step
  ensure(typeof i === "boolean", `'${op}' takes 'i' as a boolean`)
  return compilePattern(source, i ? "i" : "") ?? fail(`'${op}' cannot compile the expression '${source}'`)
}

const eachInSnapshot = (list: "toolCalls" | "userMessages", pick: (element: Fields, snapshot: Fields) => unknown) =>
  eachObject((snapshot, emit) => {
    const elements = snapshot[list]
    if (!isArray(elements) || !isArray(snapshot.toolCalls) || !isArray(snapshot.userMessages)) return
    spend(300 * elements.length)
    for (const element of elements.filter(isObject)) {
      const picked = pick(element, snapshot)
      if (picked !== undefined) emit(stringForm(element.index), picked)
    }
  })

const extended = (fields: Fields, key: string, value: unknown): Fields =>
  inWrittenOrder([...Object.entries(fields), [key, value]])

const emitLeaves = (fields: Fields, emit: Emit, prefix = "", path: ReadonlyArray<string> = []): void => {
  for (const [key, value] of Object.entries(fields)) {
    spend(1000)
    const dotted = prefix === "" ? key : `${prefix}.${key}`
    if (isObject(value)) emitLeaves(value, emit, dotted, [...path, key])
    else emit(dotted, dotted, [...path, key])
  }
}

/** Defines a step that takes no arguments. All rules get the same function, so the memo lets them share its results. */
const bare = (step: ExtractStep): StepDefinition => [[], () => step]

/** Defines a step that takes a pattern, and drops every item in which the pattern is not found. */
const searching = (compile: (pattern: Pattern) => ExtractStep): StepDefinition => [
  ["re", "i"],
  (step) => {
    const pattern = patternOf(step)
    return { ...compile(pattern), mayKeepLineOf: pattern.mayMatchLineOf }
  }
]

// The order matters: the message for an unknown step lists them in this order, as pdks does.
export const steps: Readonly<Record<string, StepDefinition>> = {
  json: bare({
    isItemwise: true,
    apply: (items) => {
      const parsed: Array<Item> = []
      for (const from of items) {
        const value = parseExactJson(stringForm(from.value))
        if (value instanceof SyntaxError) return undefined
        parsed.push({ key: from.key, value, from, at: [] })
      }
      return parsed
    }
  }),
  select: [
    ["path"],
    (step) => {
      const path = nameAt(step, "path").split(".")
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
      const field = nameAt(step, "field")
      return eachObject((value, emit) => {
        const key = own(value, field)
        if (key !== undefined && typeof key !== "object") emit(String(key), value)
      })
    }
  ],
  keyByPattern: searching((pattern) => {
    const { source, flags } = pattern.regex
    ensure(new RegExp(`|${source}`, flags).exec("")!.length > 1, "'keyByPattern' needs at least one capture group")
    return each(({ value }, emit) => {
      const key = pattern.exec(stringForm(value))?.[1]
      if (key !== undefined) emit(key, value, pattern)
    })
  }),
  allMatches: searching((pattern) =>
    each(({ value }, emit) =>
      pattern.forEachMatch(stringForm(value), (match) => {
        const key = match[match.length > 1 ? 1 : 0]
        if (key !== undefined) emit(key, match[0], match.index)
      })
    )
  ),
  field: [
    ["name"],
    (step) => {
      const name = nameAt(step, "name")
      return eachObject((value, emit, key) => emit(key, own(value, name), [name]))
    }
  ],
  filter: [
    ["when"],
    ({ when }) => {
      const holds = readPredicates("filter", when)
      return { isItemwise: true, apply: (items) => items.filter(holds) }
    }
  ],
  afterLast: [
    ["when"],
    ({ when }) => {
      const holds = readPredicates("afterLast", when)
      return overWholeList((items) => items.slice(items.findLastIndex(holds) + 1))
    }
  ],
  flattenKeys: bare(eachObject((value, emit) => emitLeaves(value, emit))),
  sort: bare(overWholeList((items) => items.toSorted(orderOf(items)))),
  lines: bare(each(({ value }, emit) => forEachLine(stringForm(value), emit))),
  matches: searching((pattern) =>
    each(({ key, value }, emit) => pattern.test(stringForm(value)) && emit(key, value, pattern))
  ),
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
      const pattern = patternOf(step)
      return eachInSnapshot("userMessages", (message, { observedAtMs }) =>
        pattern.test(stringForm(message.text)) ? extended(message, "observedAtMs", observedAtMs) : undefined
      )
    }
  ],
  agentType: [
    ["is"],
    (step) => {
      const wanted = nameAt(step, "is")
      return each(({ value }, emit) =>
        (isArray(value) ? value : [value]).forEach((record, i) => {
          if (isObject(record) && record.agentType === wanted) emit(String(i), record, isArray(value) ? [i] : undefined)
        })
      )
    }
  ],
  first: bare(overWholeList((items) => items.slice(0, 1))),
  drop: [
    ["n"],
    ({ n }) => {
      ensure(typeof n === "number" && Number.isInteger(n) && n >= 0, "'drop' needs 'n' as a non-negative integer")
      return overWholeList((items) => items.slice(n))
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
