import { isAlias, isMap, isScalar, Lexer, type ParsedNode, parseDocument, type YAMLMap } from "yaml"
import { ensure, fail, orFault } from "../../core/fault.js"
import { inWrittenOrder } from "../../core/values.js"
import { spend } from "../runtime/deadline.js"
import { exactInteger } from "../runtime/exactJson.js"

// The parser takes some hundred bytes of memory for a token. Two thousand rules stay within both limits.
const mostTokens = 1_000_000
const longestText = 8 * 1024 * 1024

const ensureSmall = (text: string): void => {
  ensure(text.length <= longestText, "it is larger than the limit of 8 MiB")
  // No character gives more than two tokens.
  if (2 * text.length < mostTokens) return
  let tokens = 0
  for (const _ of new Lexer().lex(text)) ensure(++tokens <= mostTokens, "it has too many values")
}

/** The most that aliases may repeat, counted in characters. A value counts as ten, plus its text. */
const mostRepeated = 10_000_000

interface Reading {
  readonly isMeantAsJson?: boolean
  /** Integers that a number would round become bigints. */
  readonly keepsIntegersExact?: boolean
}

/** Turns nodes into plain values. The parser's own way lets aliases multiply, and takes quadratic time. */
const toPlain = (text: string, top: ParsedNode | null, { isMeantAsJson }: Reading): unknown => {
  // An anchor has no size until its node has been read to the end.
  const anchors = new Map<string, { value?: unknown; size?: number }>()
  let [total, repeated] = [0, 0]
  const refuse = (cause: string, node: ParsedNode): never =>
    fail(`${cause} at line ${text.slice(0, node.range[0]).split("\n").length}`)

  const readMap = (map: YAMLMap.Parsed): unknown => {
    const keys = new Map<string, unknown>()
    const fields = map.items.map((pair): [string, unknown] => {
      const key = read(pair.key)
      const name = String(key)
      // YAML takes `1` and `"1"` for different keys, and an object does not.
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
    // YAML joins such a comment to the next value, and a protected path would then protect nothing.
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

/** YAML 1.2 with no merge keys. A duplicate key or an unknown tag is a fault, in one line that names its place. */
export const parseYaml = (saved: string, reading: Reading = {}): unknown => {
  spend(5000 * saved.length)
  ensureSmall(saved)
  // A lone CR is a line break in YAML 1.2, but not to this parser.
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
