import { isAlias, isMap, isScalar, Lexer, type ParsedNode, parseDocument, type YAMLMap } from "yaml"
import { ensure, fail, orFault } from "../../core/fault.js"
import { inWrittenOrder } from "../../core/values.js"
import { spend } from "../runtime/deadline.js"
import { exactInteger } from "../runtime/exactJson.js"

// The parser needs a few hundred bytes of memory for each token. A config with 2,000 rules fits both limits.
const mostTokens = 1_000_000
const longestText = 8 * 1024 * 1024

const ensureSmall = (text: string): void => {
  ensure(text.length <= longestText, "it is larger than the limit of 8 MiB")
  // A character yields at most two tokens, so a short text need not be counted.
  if (2 * text.length < mostTokens) return
  let tokens = 0
  for (const _ of new Lexer().lex(text)) ensure(++tokens <= mostTokens, "it has too many values")
}

/** The most content that aliases may repeat, in characters. Each value counts as ten plus the length of its text. */
const mostRepeated = 10_000_000

interface YamlOptions {
  readonly isMeantAsJson?: boolean
  /** If true, an integer that a number cannot hold exactly becomes a bigint. */
  readonly keepsIntegersExact?: boolean
}

/** Turns nodes into plain values. The parser's own `toJS` lets aliases multiply, and takes quadratic time. */
const toPlain = (text: string, top: ParsedNode | null, { isMeantAsJson }: YamlOptions): unknown => {
  // An anchor gets its size only after its node has been read, so an alias that finds none is inside its anchor.
  const anchors = new Map<string, { value?: unknown; size?: number }>()
  let [total, repeated] = [0, 0]
  const refuse = (cause: string, node: ParsedNode): never =>
    fail(`${cause} at line ${text.slice(0, node.range[0]).split("\n").length}`)

  const readMap = (map: YAMLMap.Parsed): unknown => {
    const keys = new Map<string, unknown>()
    const fields = map.items.map((pair): [string, unknown] => {
      const key = read(pair.key)
      const name = String(key)
      // In YAML, `1` and `"1"` are different keys. In a JavaScript object they would be the same key.
      if (keys.has(name)) {
        refuse(keys.get(name) === key ? "Map keys must be unique" : `the key '${name}' occurs twice`, pair.key ?? map)
      }
      keys.set(name, key)
      return [name, read(pair.value)]
    })
    return inWrittenOrder(fields)
  }

  const readContent = (node: ParsedNode): unknown => {
    if (isAlias(node)) {
      const anchor = anchors.get(node.source) ?? refuse(`*${node.source} needs quotes, or an anchor before it,`, node)
      const size = anchor.size ?? refuse(`the alias *${node.source} contains itself`, node)
      total += size
      if ((repeated += size) > mostRepeated) refuse("aliases repeat too much", node)
      spend(100 * size)
      return anchor.value
    }
    if (!isScalar(node)) return isMap(node) ? readMap(node as YAMLMap.Parsed) : node.items.map(read)
    // YAML would read a JavaScript comment as part of the next value, so a protected path would protect nothing.
    if (isMeantAsJson && node.type === "PLAIN" && /^\/[/*]/.test(node.source)) refuse("JSON allows no comment", node)
    total += node.source.length
    return typeof node.value === "bigint" ? exactInteger(node.value) : node.value
  }

  const read = (node: ParsedNode | null): unknown => {
    if (node === null) return null
    const anchor: { value?: unknown; size?: number } = {}
    if (node.anchor !== undefined) anchors.set(node.anchor, anchor)
    const start = total
    total += 10
    anchor.value = readContent(node)
    anchor.size = total - start
    return anchor.value
  }
  return read(top)
}

/** Parses YAML 1.2 without merge keys. A duplicate key or an unknown tag is a `Fault`, whose one line says where. */
export const parseYaml = (saved: string, reading: YamlOptions = {}): unknown => {
  spend(5000 * saved.length)
  ensureSmall(saved)
  // YAML 1.2 treats a lone CR as a line break, but this parser does not.
  const text = saved.replace(/\r(?!\n)/g, "\n")
  const document = parseDocument(text, {
    schema: "core",
    merge: false,
    resolveKnownTags: false,
    uniqueKeys: false,
    intAsBigInt: reading.keepsIntegersExact ?? false
  })
  const value = orFault("", () => toPlain(text, document.contents, reading))
  const problem = document.errors[0] ?? document.warnings.find(({ code }) => code === "TAG_RESOLVE_FAILED")
  if (problem !== undefined) fail(problem.message.replace(/:?\n.*/s, "").replace(/; please use \S+/, ""))
  return value
}
