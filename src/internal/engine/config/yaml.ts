import { type Document, isAlias, isMap, isScalar, type Node, parseDocument, visit } from "yaml"
import { fail, orFault } from "../../core/fault.js"
import { inWrittenOrder, isArray } from "../../core/values.js"

const plain = (value: unknown): unknown => {
  if (!(value instanceof Map)) return isArray(value) ? value.map(plain) : value
  // The parser takes `1` and `"1"` for different keys.
  const fields = new Map<string, unknown>()
  for (const [key, field] of value) {
    if (fields.has(String(key))) fail(`the key '${key}' occurs twice`)
    fields.set(String(key), plain(field))
  }
  return inWrittenOrder([...fields])
}

/** Refuses what the parser would misread, or would refuse without a place. */
const checkNodes = (text: string, document: Document, isMeantAsJson: boolean): void => {
  const anchored = new Map<string, Node>()
  visit(document, {
    Node: (role, node, ancestors) => {
      const refuse = (cause: string, at: Node = node): never =>
        fail(`${cause} at line ${text.slice(0, at.range?.[0]).split("\n").length}`)
      if (isAlias(node)) {
        const target = anchored.get(node.source) ?? refuse(`*${node.source} needs quotes, or an anchor before it,`)
        if (ancestors.includes(target)) refuse(`the alias *${node.source} contains itself`)
        // It would replace an equal key unnoticed.
        if (role === "key") refuse(`the alias *${node.source} is used as a key`)
      } else if (node.anchor !== undefined) anchored.set(node.anchor, node)
      // The parser's own check takes quadratic time.
      if (isMap(node)) {
        const seen = new Set<unknown>()
        for (const key of node.items.map((pair) => pair.key).filter(isScalar)) {
          if (seen.has(key.value)) refuse("Map keys must be unique", key)
          seen.add(key.value)
        }
      }
      // YAML joins such a comment to the next value, and a protected path would then protect nothing.
      if (isMeantAsJson && isScalar(node) && node.type === "PLAIN" && /^\/[/*]/.test(node.source ?? "")) {
        refuse("JSON allows no comment")
      }
    }
  })
}

/** YAML 1.2 with no merge keys. A duplicate key or an unknown tag is a fault, in one line that names its place. */
export const parseYaml = (saved: string, isMeantAsJson = false): unknown => {
  // A lone CR is a line break in YAML 1.2, but not to this parser.
  const text = saved.replace(/\r(?!\n)/g, "\n")
  const document = parseDocument(text, { schema: "core", merge: false, resolveKnownTags: false, uniqueKeys: false })
  orFault("", () => checkNodes(text, document, isMeantAsJson))
  const problem = document.errors[0] ?? document.warnings.find(({ code }) => code === "TAG_RESOLVE_FAILED")
  if (problem !== undefined) fail(problem.message.replace(/:?\n.*/s, "").replace(/; please use \S+/, ""))
  return orFault("", () => plain(document.toJS({ mapAsMap: true, maxAliasCount: 10_000 })))
}
