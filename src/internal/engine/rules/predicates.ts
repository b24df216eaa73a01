import { ensure } from "../../core/fault.js"
import { isArray, isObject, isString, own } from "../../core/values.js"
import { spend } from "../runtime/deadline.js"
import { identity, isNumeric, type Item } from "./items.js"

type Operator = (operand: unknown, label: string) => (property: unknown) => boolean

const among = (values: ReadonlyArray<unknown>, wanted: boolean): ((property: unknown) => boolean) => {
  const identities = new Set(values.map(identity))
  return (property) => identities.has(identity(property)) === wanted
}

const numeric =
  (test: (property: unknown, operand: number | bigint) => boolean): Operator =>
  (operand, label) => {
    ensure(isNumeric(operand), `${label} compares against a number`)
    return (property) => test(property, operand)
  }

const operators: Readonly<Record<string, Operator>> = {
  eq: (operand) => among([operand], true),
  ne: (operand) => among([operand], false),
  notIn: (operand, label) => {
    ensure(isArray(operand), `${label} takes an array of values`)
    return among(operand, false)
  },
  size: numeric((property, length) => isArray(property) && property.length === length),
  lte: numeric((property, limit) => isNumeric(property) && property <= limit),
  gte: numeric((property, limit) => isNumeric(property) && property >= limit)
}

/** Compiles the `when` list of the step `op` into a function that tests whether all its predicates hold. */
export const readPredicates = (op: string, when: unknown): ((item: Item) => boolean) => {
  ensure(isArray(when), `'${op}' needs 'when' as an array of predicates`)
  const tests = when.map((predicate) => {
    ensure(isObject(predicate) && isString(predicate.field), `each '${op}' predicate needs a string 'field'`)
    const { field } = predicate
    const [name = "", ...others] = Object.keys(predicate).filter((key) => key !== "field")
    const operator = own(operators, name)
    ensure(operator !== undefined && others.length === 0, `each '${op}' predicate takes exactly one operator`)
    const test = operator(predicate[name], `'${op}' predicate '${name}'`)
    return (value: unknown) => isObject(value) && test(own(value, field))
  })
  return ({ value }) => {
    spend(50 * tests.length)
    return tests.every((test) => test(value))
  }
}
