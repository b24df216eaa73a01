import type { MemoryConfig } from "../config/memoryConfig.js"
import { globally } from "../runtime/regex.js"
import type { Document } from "./document.js"
import { makeResolver } from "./names.js"
import { inUtf8Order } from "./text.js"

/** Maps each replaced document to the sorted ids of the documents that directly replace it. */
export type Successors = ReadonlyMap<Document, ReadonlyArray<string>>

export const findSuccessors = (documents: ReadonlyArray<Document>, config: MemoryConfig): Successors => {
  if (config.supersedes.length === 0) return new Map()
  const resolve = makeResolver(documents, config.ticket)
  const rules = config.supersedes.map((rule) => ({ ...rule, key: globally(rule.key) }))
  const successors = new Map<Document, Set<string>>()
  for (const declarer of documents) {
    const lines = declarer.sections.flatMap(({ body }) => body.split("\n"))
    for (const { line, key, direction } of rules) {
      const names = lines.filter((text) => line.test(text)).flatMap((text) => text.match(key) ?? [])
      for (const name of names) {
        const named = resolve(name, declarer)
        if (named === undefined) continue
        const [older, newer] = direction === "supersedes" ? [named, declarer] : [declarer, named]
        successors.set(older, (successors.get(older) ?? new Set<string>()).add(newer.id))
      }
    }
  }
  return new Map([...successors].map(([older, ids]) => [older, [...ids].sort(inUtf8Order)]))
}
