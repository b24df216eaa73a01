import { ensure, fail } from "../../core/fault.js"
import { compileRegex } from "../runtime/regex.js"
import { ensureKeys, type Fields, isArray, isName, isObject, isString } from "../../core/values.js"

export interface TicketRule {
  readonly from: "title" | "frontmatter" | "path"
  readonly type: string | undefined
  readonly key: string | undefined
  readonly pattern: RegExp | undefined
}

interface SupersedesRule {
  readonly line: RegExp
  readonly key: RegExp
  readonly direction: "supersedes" | "superseded-by"
}

export interface MemoryConfig {
  readonly include: ReadonlyArray<string>
  readonly exclude: ReadonlyArray<string>
  readonly typeMap: ReadonlyMap<string, string>
  readonly weights: ReadonlyMap<string, number>
  readonly ticket: ReadonlyArray<TicketRule>
  readonly supersedes: ReadonlyArray<SupersedesRule>
}

const isNames = (value: unknown): value is ReadonlyArray<string> => isArray(value) && value.every(isName)

const isWeight = (value: unknown): value is number => typeof value === "number" && value >= 0 && value < Infinity

const table = <A>(memory: Fields, name: string, isValid: (value: unknown) => value is A): Map<string, A> => {
  const { [name]: fields = {} } = memory
  ensure(isObject(fields), `memory.${name} must be an object`)
  return new Map(
    Object.entries(fields).map(([key, value]) => {
      ensure(isValid(value), `memory.${name}.${key} has an invalid value`)
      return [key, value]
    })
  )
}

const rules = <A>(memory: Fields, name: string, read: (rule: Fields, at: string) => A): Array<A> => {
  const { [name]: list = [] } = memory
  ensure(isArray(list), `memory.${name} must be an array`)
  return list.map((rule, index) => {
    const at = `memory.${name}[${index}]`
    ensure(isObject(rule), `${at} must be an object`)
    return read(rule, at)
  })
}

const pattern = (rule: Fields, field: string, at: string): RegExp => {
  const source = rule[field]
  ensure(isString(source), `${at}.${field} must be a string`)
  return compileRegex(source) ?? fail(`${at}.${field} is invalid`)
}

const ticketRule = (rule: Fields, at: string): TicketRule => {
  ensureKeys(rule, ["from", "type", "key", "pattern"], at)
  const { from, type, key } = rule
  ensure(from === "title" || from === "frontmatter" || from === "path", `${at}.from is invalid`)
  ensure(type === undefined || isName(type), `${at}.type is invalid`)
  ensure((key === undefined || isName(key)) && (from === "frontmatter") === isName(key), `${at}.key is invalid`)
  return { from, type, key, pattern: "pattern" in rule ? pattern(rule, "pattern", at) : undefined }
}

const checkObligationRule = (rule: Fields, at: string): void => {
  const fields = "section" in rule ? ["section"] : ["line", "key"]
  ensureKeys(rule, fields, at)
  for (const field of fields) pattern(rule, field, at)
}

const supersedesRule = (rule: Fields, at: string): SupersedesRule => {
  ensureKeys(rule, ["line", "key", "direction"], at)
  const patterns = { line: pattern(rule, "line", at), key: pattern(rule, "key", at) }
  const { direction } = rule
  ensure(direction === "supersedes" || direction === "superseded-by", `${at}.direction is invalid`)
  return { ...patterns, direction }
}

/** Reads the config's `memory` block. A check validates the block too, although only a search uses it. */
export const readMemoryConfig = (memory: unknown): MemoryConfig => {
  ensure(isObject(memory), "memory must be an object")
  ensureKeys(memory, ["include", "exclude", "typeMap", "weights", "ticket", "obligations", "supersedes"], "memory")
  const { include, exclude = [] } = memory
  ensure(isNames(include) && include.length > 0, "memory.include must be a non-empty array of non-empty strings")
  ensure(isNames(exclude), "memory.exclude must be an array of non-empty strings")
  const typeMap = table(memory, "typeMap", isName)
  const weights = table(memory, "weights", isWeight)
  const ticket = rules(memory, "ticket", ticketRule)
  rules(memory, "obligations", checkObligationRule)
  return { include, exclude, typeMap, weights, ticket, supersedes: rules(memory, "supersedes", supersedesRule) }
}
