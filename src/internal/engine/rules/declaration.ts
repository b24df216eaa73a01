import { ensure } from "../../core/fault.js"
import { type Fields, isName, isObject } from "../../core/values.js"
import { checkMechanism } from "./mechanisms.js"
import { type Pipelines, readExtract } from "./pipelines.js"
import { at } from "./place.js"
import { readRelate, type RelateEntry } from "./relate.js"
import { type Policy, readScope, readSources, readSupply, type Scope, type Sources } from "./sources.js"

interface RelateBlock {
  readonly relate: ReadonlyArray<RelateEntry>
  readonly readsUserTexts: boolean
}

export interface Declaration {
  readonly mechanism: string
  readonly sources: Sources
  /** The paths of the sources that are files. */
  readonly boundPaths: ReadonlyArray<string>
  readonly scope: Scope | undefined
  readonly supply: ReadonlyMap<string, Policy>
  /** The pipelines of both the body and the exemption. */
  readonly pipelines: Pipelines
  /** The names of the sources that the scope or any pipeline reads. */
  readonly reads: ReadonlySet<string>
  readonly body: RelateBlock
  /** The rule's `witness` block. If all of its relations hold, a break of the rule does not block. */
  readonly exemption: RelateBlock | undefined
}

const relateBlock = (relate: ReadonlyArray<RelateEntry>, pipelines: Pipelines): RelateBlock => ({
  relate,
  readsUserTexts: [...pipelines.values()].some(({ readsUserTexts }) => readsUserTexts)
})

const readExemption = (id: string, block: unknown, sources: Sources, body: Pipelines, ids: Set<string>) => {
  const place = `${id} witness`
  ensure(isObject(block), `${place}: witness must be an object`)
  at(place, (only) => only(block, ["extract", "relate"]))
  const { extract = {}, relate } = block
  const added = readExtract(id, "witness.extract", extract, sources, body)
  for (const name of added.keys()) {
    ensure(!body.has(name), `${place}: extract '${name}' shadows the body extract of the same name`)
  }
  ensure(relate !== undefined, `${place}: needs a relate array`)
  const pipelines: Pipelines = new Map([...body, ...added])
  return { pipelines, exemption: relateBlock(readRelate(`${place} relate`, relate, pipelines, ids), added) }
}

/** Compiles a `declare` block, failing at its first fault. */
export const readDeclaration = (id: string, declare: Fields): Declaration => {
  at(`${id} declare`, (only) =>
    only(declare, ["mechanism", "sources", "scope", "supply", "extract", "relate", "witness"])
  )
  const { mechanism } = declare
  ensure(isName(mechanism), `${id}: mechanism must be a non-empty string`)
  const sources = readSources(id, declare.sources)
  const scope = declare.scope === undefined ? undefined : readScope(id, declare.scope, sources)
  const supply = readSupply(id, sources, declare.supply)

  ensure(declare.extract !== undefined, `${id}: needs an extract block`)
  const extract = readExtract(id, "extract", declare.extract, sources)
  ensure(declare.relate !== undefined, `${id}: needs a relate array`)
  const ids = new Set<string>()
  const body = relateBlock(readRelate(`${id} relate`, declare.relate, extract, ids), extract)
  const { pipelines, exemption } =
    declare.witness === undefined
      ? { pipelines: extract, exemption: undefined }
      : readExemption(id, declare.witness, sources, extract, ids)

  const started = [...pipelines.values()].flatMap(({ source }) => source ?? [])
  at(`${id} mechanism`, () =>
    checkMechanism(mechanism, {
      origins: started.map((name) => sources.get(name)!),
      relations: body.relate.map(({ op }) => op),
      scope: scope?.source,
      hasExemption: exemption !== undefined
    })
  )
  const boundPaths = [...sources.values()].flatMap((origin) => (origin.kind === "file" ? origin.path : []))
  return {
    mechanism,
    sources,
    boundPaths,
    scope,
    supply,
    pipelines,
    reads: new Set(started.concat(scope?.source ?? [])),
    body,
    exemption
  }
}
