import { parseDocument } from "yaml"
import { fail, orFault } from "./fault.js"
import { inWrittenOrder, isArray } from "./values.js"

const plain = (value: unknown): unknown => {
  if (value instanceof Map) return inWrittenOrder([...value].map(([key, field]) => [String(key), plain(field)]))
  return isArray(value) ? value.map(plain) : value
}

/** YAML 1.2 with no merge keys. A duplicate key or an unknown tag is a fault, in one line that names its place. */
export const parseYaml = (text: string): unknown => {
  const document = parseDocument(text, { schema: "core", merge: false, resolveKnownTags: false })
  const problem = document.errors[0] ?? document.warnings.find(({ code }) => code === "TAG_RESOLVE_FAILED")
  if (problem !== undefined) fail(problem.message.replace(/:?\n.*/s, ""))
  return orFault("", () => plain(document.toJS({ mapAsMap: true, maxAliasCount: 10_000 })))
}
