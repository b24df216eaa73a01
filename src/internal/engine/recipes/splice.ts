// Adds a rule to a config's text. Printing the parsed document again would reflow it, so the text is only added to.
import {
  isCollection,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  type Node,
  type Pair,
  parseDocument,
  type YAMLMap,
  type YAMLSeq
} from "yaml"
import { listOfRule, type Rule } from "./recipes.js"
import { blockItem, flowLines, indented, flowText, type Syntax } from "./ruleText.js"

interface Source {
  readonly text: string
  readonly lineEnd: string
  /** The syntax for what goes between brackets. */
  readonly syntax: Syntax
}

const startOffset = (item: unknown): number => (isPair(item) ? startOffset(item.key) : (item as Node).range![0])

/** Where an item's last value ends. A block collection's own range runs on over the comments below it. */
const endOffset = (item: unknown): number => {
  if (isPair(item)) return endOffset(isNode(item.value) ? item.value : item.key)
  return isCollection(item) && !item.flow ? endOffset(item.items.at(-1)) : (item as Node).range![1]
}

const lineStartAt = (text: string, offset: number): number => {
  const before = text.slice(0, offset)
  return Math.max(before.lastIndexOf("\n"), before.lastIndexOf("\r")) + 1
}

const indentAt = (text: string, offset: number): string => /^[ \t]*/.exec(text.slice(lineStartAt(text, offset)))![0]

/** The start of the next line, or `offset` itself if a line starts there. */
const nextLineAt = (text: string, offset: number): number =>
  lineStartAt(text, offset) === offset ? offset : offset + /^[^\r\n]*\r?\n?/.exec(text.slice(offset))![0].length

/** Puts whole lines at the start of a line, or after a last line that has no line end. */
const withLines = ({ text, lineEnd }: Source, offset: number, lines: ReadonlyArray<string>): string => {
  const opening = lineStartAt(text, offset) === offset ? "" : lineEnd
  return text.slice(0, offset) + opening + lines.map((line) => line + lineEnd).join("") + text.slice(offset)
}

const addToBlockList = (source: Source, list: YAMLSeq, rule: Rule): string => {
  const { text } = source
  const indent = indentAt(text, startOffset(list))
  const afterValue = nextLineAt(text, endOffset(list))
  // Comments that are indented under the last rule stay with it.
  const ownComments = new RegExp(`^(?:${indent} +#.*\\r?\\n?)*`).exec(text.slice(afterValue))![0]
  const isSpaced = new RegExp(`\\n\\r?\\n(?:${indent}#.*\\r?\\n)*${indent}- `).test(
    text.slice(startOffset(list), afterValue)
  )
  const lines = [...(isSpaced ? [""] : []), ...indented(indent, blockItem(rule))]
  return withLines(source, afterValue + ownComments.length, lines)
}

/** Replaces `[]`, `{}` or a missing value with block lines. A comment on its line stays there. */
const replaceEmpty = (source: Source, empty: Node, lines: ReadonlyArray<string>): string => {
  const before = source.text.slice(0, startOffset(empty))
  const kept = startOffset(empty) === endOffset(empty) ? before : before.replace(/[ \t]+$/, "")
  const text = kept + source.text.slice(endOffset(empty))
  return withLines({ ...source, text }, nextLineAt(text, kept.length), lines)
}

const isBare = ({ text }: Source, node: Node): boolean =>
  /^(?:\[\s*\]|\{\s*\}|~|null|)$/.test(text.slice(startOffset(node), endOffset(node)))

/** One level of indentation, as the file has it. */
const stepOf = ({ text }: Source): string => /^[ \t]+(?=[^\s#])/m.exec(text)?.[0] ?? "  "

/** Adds a last member between brackets: on lines of its own, unless the others share the closing bracket's line. */
const addToFlow = (source: Source, flow: YAMLSeq | YAMLMap, compact: string, lines: ReadonlyArray<string>): string => {
  const { text, lineEnd } = source
  const last = flow.items.at(-1)
  const closing = endOffset(flow) - 1
  const afterLast = last === undefined ? startOffset(flow) + 1 : endOffset(last)
  const closingLine = lineStartAt(text, closing)
  const outer = indentAt(text, startOffset(flow))
  if (closingLine <= afterLast) {
    if (last !== undefined) return `${text.slice(0, afterLast)}, ${compact}${text.slice(afterLast)}`
    const inside = ["", ...indented(outer + stepOf(source), lines), outer].join(lineEnd)
    return text.slice(0, afterLast) + inside + text.slice(closing)
  }
  const lastHasOwnLine = last !== undefined && lineStartAt(text, startOffset(last)) > startOffset(flow)
  const indent = lastHasOwnLine ? indentAt(text, startOffset(last)) : outer + stepOf(source)
  const added = withLines(source, closingLine, indented(indent, lines))
  const needsComma = last !== undefined && !text.slice(afterLast, closing).replace(/#.*/g, "").includes(",")
  return needsComma ? `${added.slice(0, afterLast)},${added.slice(afterLast)}` : added
}

const addToList = (source: Source, top: YAMLMap, { key, value }: Pair, rule: Rule): string | undefined => {
  if (isSeq(value) && !value.flow) return addToBlockList(source, value, rule)
  if (!top.flow && isNode(value) && !isMap(value) && isBare(source, value)) {
    return replaceEmpty(source, value, indented(`${indentAt(source.text, startOffset(key))}  `, blockItem(rule)))
  }
  if (!isSeq(value)) return undefined
  return addToFlow(source, value, flowText(rule, source.syntax), flowLines(rule, source.syntax, stepOf(source)))
}

const addListToFlow = (source: Source, top: YAMLMap, rule: Rule): string => {
  const { syntax } = source
  const key = flowText(listOfRule(rule), syntax)
  const lines = [`${key}: [`, ...indented(stepOf(source), flowLines(rule, syntax, stepOf(source))), "]"]
  return addToFlow(source, top, `${key}: ${flowText([rule], syntax)}`, lines)
}

/** The rule under its list's key, which is a whole config or config layer. */
export const asConfigLines = (rule: Rule): Array<string> => [`${listOfRule(rule)}:`, ...indented("  ", blockItem(rule))]

/** The text with the rule at the end of its list, or `undefined` if it has no such place. The caller checks it. */
export const spliceRule = (text: string, rule: Rule, isJsonFile: boolean): string | undefined => {
  if (isJsonFile && text.trim() === "") return spliceRule(`{}${text}`, rule, isJsonFile)
  // The parser takes no lone CR for a line end. The replacement keeps every offset.
  const { contents: top } = parseDocument(text.replace(/\r(?!\n)/g, "\n"), { uniqueKeys: false })
  const syntax = isJsonFile || /^\s*\{\s*"/.test(text) ? "json" : "yaml"
  const source: Source = { text, lineEnd: /\r\n?|\n/.exec(text)?.[0] ?? "\n", syntax }
  if (top === null) return withLines(source, text.length, asConfigLines(rule))
  if (syntax === "yaml" && isBare(source, top)) return replaceEmpty(source, top, asConfigLines(rule))
  if (!isMap(top)) return undefined

  const list = top.items.find(({ key }) => isScalar(key) && key.value === listOfRule(rule))
  if (list !== undefined) return addToList(source, top, list, rule)
  if (top.flow) return addListToFlow(source, top, rule)
  const documentEnd = /^\.\.\.(?!\S)/m.exec(text)?.index ?? text.length
  const gap = /\n\r?\n./.test(text) && !/\n\r?\n$/.test(text) ? [""] : []
  return withLines(source, documentEnd, [...gap, ...indented(indentAt(text, startOffset(top)), asConfigLines(rule))])
}
