import { spend } from "../runtime/deadline.js"
import { unlessTooLarge } from "../runtime/tooLarge.js"
import { onlyInCounted } from "./combinators.js"
import type { Declaration } from "./declaration.js"
import type { List } from "./items.js"
import type { Memo } from "./memo.js"
import { newOccurrences } from "./newOccurrences.js"
import type { ExtractPipeline } from "./pipelines.js"
import type { RelateEntry } from "./relate.js"
import type { Offender } from "./relations.js"
import type { World } from "./world.js"

/**
 * Stands in for a list that could not be made. With a `cause`, the rule cannot judge. Without one, a source was absent
 * and its `supply` policy is `pass`.
 */
interface Gap {
  readonly cause: string | undefined
}

export interface Broken {
  readonly entry: RelateEntry
  readonly offenders: ReadonlyArray<Offender>
}

export type Evaluation =
  | { readonly result: "passed" | "no-observation" | "supply-pass" }
  | { readonly result: "cannot-judge"; readonly cause: string }
  | {
      readonly result: "broken"
      readonly broken: ReadonlyArray<Broken>
      readonly isExempt: () => boolean
      /**
       * Like `broken`, but chooses, among equal items, the ones that the change added. Findings use it for their lines.
       */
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

const throughSteps = (
  start: List | Gap,
  name: string,
  { extraction, source }: ExtractPipeline,
  memo: Memo
): List | Gap =>
  isGap(start) ? start : (extraction(start, memo) ?? { cause: `${source ?? name} — the value is not valid JSON` })

const relatingIn = (
  declaration: Declaration,
  world: World,
  isPinpointing = false
): ((entry: RelateEntry) => ReadonlyArray<Offender> | Gap) => {
  const { memo } = world
  const extracted = new Map<string, List | Gap>()

  const start = (pipeline: ExtractPipeline): List | Gap => {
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
    // Findings must not change a verdict. So the original offenders are kept if the second pass takes too much memory
    // or finds a different number of them.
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

/** Applies a declaration to one call's world. Returns `undefined` if the call is outside the declaration's scope. */
export const evaluate = (declaration: Declaration, world: World, observation: Observation): Evaluation | undefined => {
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
  // Changes from earlier steps can satisfy a rule, but never break it: they were judged when they were made.
  const all = reads.has("changes") ? world.allChanges() : undefined
  if (all !== undefined) {
    const read: World["read"] = (origin) => (origin.kind === "changes" ? all : world.read(origin))
    const wider = evaluate(declaration, { ...world, read, allChanges: () => undefined }, observation)
    if (wider?.result === "passed") return wider
  }
  const isExempt = (): boolean =>
    exemption !== undefined &&
    !(unattended && exemption.readsUserTexts) &&
    exemption.relate.map(relate).every((found) => !("cause" in found) && found.length === 0)
  return { result: "broken", broken, isExempt, pinpointed: () => pinpoint(declaration, world, broken) }
}
