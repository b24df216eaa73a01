import { ensure } from "../../core/fault.js"
import { type Fields, isArray, isName, isObject, isString, own, strayKey } from "../../core/values.js"
import { type Combinator, intersect, onlyIn, onlyInCounted, union } from "./combinators.js"
import { type Extraction, extractionOf } from "./extraction.js"
import { at } from "./place.js"
import type { Sources } from "./sources.js"
import type { ExtractStep } from "./stepKinds.js"
import { steps } from "./steps.js"

type Head =
  | { readonly source: string; readonly operands?: undefined }
  | { readonly source?: undefined; readonly operands: readonly [string, string]; readonly combine: Combinator }

export type ExtractPipeline = Head & {
  readonly extraction: Extraction
  readonly hasSteps: boolean
  readonly readsUserTexts: boolean
}

export type Pipelines = ReadonlyMap<string, ExtractPipeline>

const headKeys: Readonly<Record<string, ReadonlyArray<string>>> = {
  source: ["op", "of"],
  union: ["op", "of"],
  onlyIn: ["op", "of", "notIn", "count"],
  intersect: ["op", "of"]
}

export const isDistinctPair = (value: unknown): value is readonly [string, string] =>
  isArray(value) && value.length === 2 && value.every(isString) && value[0] !== value[1]

export const isPaired = (pipeline: ExtractPipeline | undefined): boolean => pipeline?.source === "state"

function ensureStep(step: unknown): asserts step is Fields & { readonly op: string } {
  ensure(isObject(step), "a step must be an object")
  ensure(isName(step.op), "op must be a non-empty string")
}

const readHead = ({ op, of, notIn, count = false }: Fields, sources: Sources): Head => {
  if (op === "union" || op === "intersect") {
    ensure(isDistinctPair(of), `'${op}' takes 'of' as two distinct extract names`)
    return { operands: of, combine: op === "union" ? union : intersect }
  }
  ensure(isString(of), `'${op}' takes a string 'of'`)
  if (op === "source") {
    ensure(sources.has(of), `reads the source '${of}', which is neither a fixed name nor bound by this declaration`)
    return { source: of }
  }
  ensure(isString(notIn), "'onlyIn' takes a string 'notIn'")
  ensure(of !== notIn, `'onlyIn' names '${of}' on both sides`)
  ensure(typeof count === "boolean", "'onlyIn' takes 'count' as a boolean")
  return { operands: [of, notIn], combine: count ? onlyInCounted : onlyIn }
}

const readStep = (step: unknown): ExtractStep => {
  ensureStep(step)
  const { op } = step
  ensure(own(headKeys, op) === undefined, `'${op}' stands only as the first step of a pipeline`)
  ensure(
    !("notIn" in step) && !isArray(step.of),
    `op '${op}' references two extractions but is not one of union, onlyIn, intersect`
  )
  const definition = own(steps, op)
  const registry = Object.keys(steps).join(", ")
  ensure(definition, `'${op}' is not a registered extract step — the registry carries source, ${registry}`)
  const [takes, compile] = definition
  const stray = strayKey(step, ["op", ...takes])
  ensure(stray === undefined, `'${op}' does not take the argument '${stray}'`)
  return compile(step)
}

const readPipeline = (place: string, written: unknown, sources: Sources): ExtractPipeline =>
  at(place, (only) => {
    ensure(isArray(written) && written.length > 0, "must be a non-empty array of steps")
    const [first, ...rest] = written
    ensureStep(first)
    const keys = own(headKeys, first.op)
    ensure(keys, `a pipeline begins with 'source' or one of union, onlyIn, intersect — found '${first.op}'`)
    only(first, keys)
    return {
      ...readHead(first, sources),
      extraction: extractionOf(rest.map(readStep), isObject(rest[0]) && rest[0].op),
      hasSteps: rest.length > 0,
      readsUserTexts: rest.some((step) => isObject(step) && step.op === "userTexts")
    }
  })

const dependsOnItself = (name: string, pipelines: Pipelines): boolean => {
  const reached = new Set(pipelines.get(name)?.operands)
  for (const next of reached) for (const operand of pipelines.get(next)?.operands ?? []) reached.add(operand)
  return reached.has(name)
}

/** Reads an `extract` block. Its pipelines may refer to each other and to the pipelines in `outer`. */
export const readExtract = (
  id: string,
  label: string,
  block: unknown,
  sources: Sources,
  outer?: Pipelines
): Pipelines => {
  ensure(isObject(block), `${id} ${label}: ${label} must be an object`)
  const placeOf = (name: string): string => `${id} ${label} ${name}`
  const pipelines = new Map(
    Object.entries(block).map(([name, written]) => [name, readPipeline(placeOf(name), written, sources)])
  )
  const visible = new Map([...(outer ?? []), ...pipelines])
  for (const [name, { operands = [] }] of pipelines) {
    at(placeOf(name), () => {
      for (const operand of operands) {
        ensure(visible.has(operand), `references '${operand}', which no extract defines`)
        ensure(
          !isPaired(visible.get(operand)),
          `combines '${operand}', which reads a before/after pair — a combinator takes single extractions`
        )
      }
      ensure(!dependsOnItself(name, visible), "takes part in a reference cycle")
    })
  }
  return pipelines
}
