import { spend } from "../runtime/deadline.js"
import { unlessTooLarge } from "../runtime/tooLarge.js"
import { onlyInCounted } from "./combinators.js"
import type { Declaration } from "./declaration.js"
import type { List } from "./items.js"
import type { Memo } from "./memo.js"
import { newOccurrences } from "./newOccurrences.js"
import type { Pipeline } from "./pipelines.js"
import type { RelateEntry } from "./relate.js"
import type { Offender } from "./relations.js"
import type { World } from "./world.js"

/** Why there is nothing to relate: a supply pass, or, with a `cause`, a failure. */
interface Gap {
  readonly cause: string | undefined
}

export interface Broken {
  readonly entry: RelateEntry
  readonly offenders: ReadonlyArray<Offender>
}

export type Judgment =
  | { readonly result: "passed" | "no-observation" | "supply-pass" }
  | { readonly result: "cannot-judge"; readonly cause: string }
  | {
      readonly result: "broken"
      readonly broken: ReadonlyArray<Broken>
      readonly isExempt: () => boolean
      /** As `broken`, but where items are alike, with those that the change added. */
      readonly pinpointed: () => ReadonlyArray<Broken>
    }

const supplied = ({ sources, supply }: Declaration, world: World, source: string): List | Gap => {
  const list = world.read(sources.get(source)!)
  if (list !== undefined) return list
  const policy = supply.get(source)
  if (policy === "empty") return world.memo.nothing
  return { cause: policy === "pass" ? undefined : `${source} — the world carries no source named '${source}'` }
}

const isGap = (result: List | Gap): result is Gap => "cause" in result

const throughSteps = (start: List | Gap, name: string, { extraction, source }: Pipeline, memo: Memo): List | Gap =>
  isGap(start) ? start : (extraction(start, memo) ?? { cause: `${source ?? name} — the value is not valid JSON` })

const relatingIn = (
  declaration: Declaration,
  world: World,
  isPinpointing = false
): ((entry: RelateEntry) => ReadonlyArray<Offender> | Gap) => {
  const { memo } = world
  const extracted = new Map<string, List | Gap>()

  const start = (pipeline: Pipeline): List | Gap => {
    if (pipeline.operands === undefined) return supplied(declaration, world, pipeline.source)
    const a = extract(pipeline.operands[0])
    if (isGap(a)) return a
    const b = extract(pipeline.operands[1])
    if (isGap(b)) return b
    const combine = isPinpointing && pipeline.combine === onlyInCounted ? newOccurrences : pipeline.combine
    return memo.derive(a, isPinpointing ? combine : pipeline, b, () => combine(a, b))!
  }
  const extract = (name: string): List | Gap => {
    const pipeline = declaration.pipelines.get(name)!
    const result = extracted.get(name) ?? throughSteps(start(pipeline), name, pipeline, memo)
    extracted.set(name, result)
    return result
  }
  const side = (name: string, source: "pre" | "post"): List | Gap => {
    const state = supplied(declaration, world, "state")
    if (isGap(state)) return state
    return throughSteps(supplied(declaration, world, source), name, declaration.pipelines.get(name)!, memo)
  }

  return (entry) => {
    const isPaired = entry.op === "unchanged"
    const a = isPaired ? side(entry.of, "pre") : extract(entry.of)
    if (isGap(a)) return a
    const b = isPaired ? side(entry.of, "post") : extract(entry.other ?? entry.of)
    return isGap(b) ? b : memo.derive(a, entry, b, () => entry.relation.offenders(a, b, entry))!.items
  }
}

const pinpoint = (declaration: Declaration, world: World, broken: ReadonlyArray<Broken>): ReadonlyArray<Broken> => {
  const counts = [...declaration.pipelines.values()].some((each) => each.operands && each.combine === onlyInCounted)
  if (!counts) return broken
  const relate = relatingIn(declaration, world, true)
  return broken.map(({ entry, offenders }) => {
    // Findings never change a verdict, even if this takes too much memory or later steps treat other items differently.
    const found = unlessTooLarge(() => relate(entry))
    return { entry, offenders: "length" in found && found.length === offenders.length ? found : offenders }
  })
}

const appliesToCommands = ({ reads }: Declaration): boolean =>
  !reads.has("changes") &&
  (reads.has("command") ||
    reads.has("actor") ||
    !["target.path", "pre", "post", "state"].some((name) => reads.has(name)))

const isInScope = (declaration: Declaration, world: World): boolean | Gap => {
  const { scope, sources } = declaration
  if (!world.hasFile && !appliesToCommands(declaration)) return false
  if (scope === undefined) return true
  const origin = sources.get(scope.source)!
  const text = origin.kind === "file" ? supplied(declaration, world, scope.source) : world.read(origin)
  if (text === undefined) return false
  return isGap(text) ? text : scope.admits(String(text.items[0]?.value ?? ""))
}

interface Observation {
  readonly seesChangeSet: boolean
  readonly unattended: boolean
}

/** Judges one world; `undefined` when the declaration does not apply to it. */
export const evaluate = (declaration: Declaration, world: World, observation: Observation): Judgment | undefined => {
  spend(2000)
  world.memo.trim()
  const scoped = isInScope(declaration, world)
  if (scoped === false) return undefined
  const { body, exemption, reads } = declaration
  const { seesChangeSet, unattended } = observation
  if ((reads.has("changes") && !seesChangeSet) || (unattended && body.readsUserTexts))
    return { result: "no-observation" }

  const relate = relatingIn(declaration, world)
  const broken: Array<Broken> = []
  let hasSupplyPass = false
  for (const entry of body.relate) {
    const found = scoped === true ? relate(entry) : scoped
    if (!("cause" in found)) {
      if (found.length > 0) broken.push({ entry, offenders: found })
    } else if (found.cause === undefined) hasSupplyPass = true
    else return { result: "cannot-judge", cause: found.cause }
  }
  if (broken.length === 0) return { result: hasSupplyPass ? "supply-pass" : "passed" }
  const isExempt = (): boolean =>
    exemption !== undefined &&
    !(unattended && exemption.readsUserTexts) &&
    exemption.relate.map(relate).every((found) => !("cause" in found) && found.length === 0)
  return { result: "broken", broken, isExempt, pinpointed: () => pinpoint(declaration, world, broken) }
}
