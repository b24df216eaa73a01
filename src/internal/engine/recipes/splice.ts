// Adds a rule to a config by inserting text. Printing the parsed document again would change the user's formatting.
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
import { listOfRule, type AnyRule } from "./recipes.js"
import { blockItem, flowLines, indented, flowText, type Syntax } from "./ruleText.js"

interface ConfigText {
  readonly text: string
  readonly lineEnd: string
  /** The syntax to use for text that is inserted between brackets. */
  readonly syntax: Syntax
}

const startOffset = (item: unknown): number => (isPair(item) ? startOffset(item.key) : (item as Node).range![0])

/** Returns the end of an item's last value. The range of a block collection would include the comments below it. */
const endOffset = (item: unknown): number => {
  if (isPair(item)) return endOffset(isNode(item.value) ? item.value : item.key)
  return isCollection(item) && !item.flow ? endOffset(item.items.at(-1)) : (item as Node).range![1]
}

const lineStartAt = (text: string, offset: number): number => {
  const before = text.slice(0, offset)
  return Math.max(before.lastIndexOf("\n"), before.lastIndexOf("\r")) + 1
}

const indentAt = (text: string, offset: number): string => /^[ \t]*/.exec(text.slice(lineStartAt(text, offset)))![0]

/** Returns the start of the next line, or `offset` itself if a line starts there. */
const nextLineAt = (text: string, offset: number): number =>
  lineStartAt(text, offset) === offset ? offset : offset + /^[^\r\n]*\r?\n?/.exec(text.slice(offset))![0].length

/** Inserts whole lines. `offset` is the start of a line, or the end of a text that has no final line end. */
const withLines = ({ text, lineEnd }: ConfigText, offset: number, lines: ReadonlyArray<string>): string => {
  const opening = lineStartAt(text, offset) === offset ? "" : lineEnd
  return text.slice(0, offset) + opening + lines.map((line) => line + lineEnd).join("") + text.slice(offset)
}

const addToBlockList = (source: ConfigText, list: YAMLSeq, rule: AnyRule): string => {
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
const replaceEmpty = (source: ConfigText, empty: Node, lines: ReadonlyArray<string>): string => {
  const before = source.text.slice(0, startOffset(empty))
  const kept = startOffset(empty) === endOffset(empty) ? before : before.replace(/[ \t]+$/, "")
  const text = kept + source.text.slice(endOffset(empty))
  return withLines({ ...source, text }, nextLineAt(text, kept.length), lines)
}

const isBare = ({ text }: ConfigText, node: Node): boolean =>
  /^(?:\[\s*\]|\{\s*\}|~|null|)$/.test(text.slice(startOffset(node), endOffset(node)))

/** Returns one level of indentation, as this file writes it. */
const stepOf = ({ text }: ConfigText): string => /^[ \t]+(?=[^\s#])/m.exec(text)?.[0] ?? "  "

/**
 * Appends a member between brackets. It gets its own lines, unless the last member is on the closing bracket's line.
 */
const addToFlow = (
  source: ConfigText,
  flow: YAMLSeq | YAMLMap,
  compact: string,
  lines: ReadonlyArray<string>
): string => {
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

const addToList = (source: ConfigText, list: YAMLSeq, rule: AnyRule): string =>
  list.flow
    ? addToFlow(source, list, flowText(rule, source.syntax), flowLines(rule, source.syntax, stepOf(source)))
    : addToBlockList(source, list, rule)

type Keys = ReadonlyArray<string>

/** Formats the rule in block style, as the only item of a list that is nested under these keys. */
const blockUnder = (keys: Keys, rule: AnyRule): Array<string> =>
  keys.reduceRight((lines, key) => [`${key}:`, ...indented("  ", lines)], blockItem(rule))

const addKeyToFlow = (source: ConfigText, map: YAMLMap, keys: Keys, rule: AnyRule): string => {
  const [{ syntax }, step] = [source, stepOf(source)]
  const lines = keys.reduceRight(
    (inner, key, index) => {
      const [opening, closing] = index === keys.length - 1 ? "[]" : "{}"
      return [`${flowText(key, syntax)}: ${opening}`, ...indented(step, inner), closing!]
    },
    flowLines(rule, syntax, step)
  )
  const value = keys.slice(1).reduceRight((inner: unknown, key) => ({ [key]: inner }), [rule])
  return addToFlow(source, map, `${flowText(keys[0], syntax)}: ${flowText(value, syntax)}`, lines)
}

const addKeyToBlock = (source: ConfigText, map: YAMLMap, keys: Keys, rule: AnyRule): string => {
  const { text } = source
  const lines = indented(indentAt(text, startOffset(map)), blockUnder(keys, rule))
  const isTop = keys.join(".") === listOfRule(rule)
  if (!isTop) return withLines(source, nextLineAt(text, endOffset(map)), lines)
  const documentEnd = /^\.\.\.(?!\S)/m.exec(text)?.index ?? text.length
  const gap = /\n\r?\n./.test(text) && !/\n\r?\n$/.test(text) ? [""] : []
  return withLines(source, documentEnd, [...gap, ...lines])
}

const pairAt = (map: YAMLMap, name: string | undefined): Pair | undefined =>
  map.items.find(({ key }) => isScalar(key) && key.value === name)

/** Descends through the keys that the config already has, and adds the missing keys along with the rule. */
const addUnder = (source: ConfigText, map: YAMLMap, keys: Keys, rule: AnyRule): string | undefined => {
  const pair = pairAt(map, keys[0])
  if (pair === undefined) return (map.flow ? addKeyToFlow : addKeyToBlock)(source, map, keys, rule)
  const [{ key, value }, rest] = [pair, keys.slice(1)]
  if (rest.length === 0 ? isMap(value) : isSeq(value)) return undefined
  if (!map.flow && isNode(value) && isBare(source, value)) {
    return replaceEmpty(source, value, indented(`${indentAt(source.text, startOffset(key))}  `, blockUnder(rest, rule)))
  }
  return isSeq(value) ? addToList(source, value, rule) : isMap(value) ? addUnder(source, value, rest, rule) : undefined
}

/** Formats a whole config that holds only this rule. */
export const asConfigLines = (rule: AnyRule): Array<string> => blockUnder(listOfRule(rule).split("."), rule)

// The parser does not treat a lone CR as a line end. Replacing each with LF keeps all offsets the same.
const topOf = (text: string): Node | null =>
  parseDocument(text.replace(/\r(?!\n)/g, "\n"), { uniqueKeys: false }).contents

/** Writes `[]` after a list's key that has no value, because a config with such a key does not load. */
export const withEmptyList = (text: string, name: string): string => {
  const top = topOf(text)
  const value = isMap(top) ? pairAt(top, name)?.value : undefined
  if (!isScalar(value) || value.value !== null) return text
  const start = text.slice(0, startOffset(value)).trimEnd()
  return `${start} []${text.slice(value.source === "" ? start.length : endOffset(value))}`
}

/**
 * Returns the text with the rule at the end of its list, or `undefined` if the config has no place for it. The caller
 * must check that the result parses as intended.
 */
export const spliceRule = (text: string, rule: AnyRule, isJsonFile: boolean): string | undefined => {
  if (isJsonFile && text.trim() === "") return spliceRule(`{}${text}`, rule, isJsonFile)
  const top = topOf(text)
  const syntax = isJsonFile || /^\s*\{\s*"/.test(text) ? "json" : "yaml"
  const source: ConfigText = { text, lineEnd: /\r\n?|\n/.exec(text)?.[0] ?? "\n", syntax }
  if (top === null) return withLines(source, text.length, asConfigLines(rule))
  if (syntax === "yaml" && isBare(source, top)) return replaceEmpty(source, top, asConfigLines(rule))
  return isMap(top) ? addUnder(source, top, listOfRule(rule).split("."), rule) : undefined
}
