// The everyday rules, as plain disciplines. Each function throws a `Fault` for what it cannot express.
import { ensure } from "../../core/fault.js"
import { type Fields, hasText, isObject } from "../../core/values.js"
import { readDisciplines } from "../rules/disciplines.js"
import { globPatterns } from "./globs.js"
import { commandPattern, dependsOnLines, linePattern } from "./patterns.js"

/**
 * An entry of a config's `disciplines` or `sessionDisciplines`, as plain JSON.
 *
 * @since 0.1.0
 * @category models
 */
export interface Rule {
  readonly id: string
  readonly why?: string
  readonly enforce: "block" | "advise"
  readonly declare: Readonly<Record<string, unknown>>
}

/**
 * @since 0.1.0
 * @category models
 */
export interface RuleOptions {
  /** The name in findings and rule tests. By default it is made from the kind and its arguments. */
  readonly id?: string | undefined
  /** The reason, which the agent reads when it breaks the rule. */
  readonly why?: string | undefined
  /** Report a break and let it through. By default a break blocks. */
  readonly advise?: boolean | undefined
}

type Globs = ReadonlyArray<string>

/** A rule about commands is judged only for tool calls, and the config keeps those in a list of their own. */
export const listOfRule = ({ declare: { scope } }: Rule): "disciplines" | "sessionDisciplines" =>
  isObject(scope) && scope.source === "command" ? "sessionDisciplines" : "disciplines"

const longestId = 48

const defaultId = (kind: string, subjects: ReadonlyArray<string>): string => {
  // The letter of an escape such as `\b` is no part of a word.
  const words =
    subjects
      .join(" ")
      .replace(/\\[a-z]|\(\?[a-z-]+:/gi, " ")
      .toLowerCase()
      .match(/[\p{L}\p{M}\p{N}]+/gu) ?? []
  let id = kind
  for (const word of words) {
    if (id.length + word.length >= longestId) break
    id += `-${word}`
  }
  return id
}

const makeRule = (kind: string, subjects: ReadonlyArray<string>, options: RuleOptions, declare: Fields): Rule => {
  const { id = defaultId(kind, subjects), why, advise } = options
  ensure(hasText(id), "the id must not be blank")
  const rule: Rule = { id, ...(hasText(why) && { why }), enforce: advise ? "advise" : "block", declare }
  readDisciplines({ [listOfRule(rule)]: [rule] })()
  return rule
}

const patternsOf = (globs: Globs): Array<string> => {
  // A scope with no pattern would cover every file.
  ensure(globs.length > 0, "the rule needs at least one glob")
  return globPatterns(globs)
}

const scopeOf = (globs: Globs): Fields => ({ source: "target.path", include: patternsOf(globs) })

const from = (source: string): Fields => ({ op: "source", of: source })

const relate = (id: string, op: "empty" | "nonEmpty", of: string, message: string): Fields => ({
  id,
  relation: { op, of },
  message
})

export const readOnly = (globs: Globs, options: RuleOptions): Rule =>
  makeRule("read-only", globs, options, {
    mechanism: "naming",
    scope: scopeOf(globs),
    extract: { changed: [from("target.path")] },
    relate: [relate("untouched", "empty", "changed", "this path is read-only")]
  })

export const appendOnly = (globs: Globs, options: RuleOptions): Rule =>
  makeRule("append-only", globs, options, {
    mechanism: "naming",
    scope: scopeOf(globs),
    supply: { pre: "empty", post: "empty" },
    extract: {
      before: [from("pre")],
      after: [from("post")],
      created: [{ op: "onlyIn", of: "after", notIn: "before" }]
    },
    relate: [relate("new", "nonEmpty", "created", "an existing file may not change or go")]
  })

export const noDelete = (globs: Globs, options: RuleOptions): Rule =>
  makeRule("no-delete", globs, options, {
    mechanism: "naming",
    scope: scopeOf(globs),
    supply: { post: "empty" },
    extract: { after: [from("post")] },
    relate: [relate("kept", "nonEmpty", "after", "this file may not be deleted or moved")]
  })

// The `lines` step trims, which would hide indentation and trailing spaces from the pattern.
const untrimmedLine = String.raw`[^\r\n\uFEFF]+`

export const forbidText = (globs: Globs, pattern: string, options: RuleOptions): Rule => {
  const re = linePattern(pattern)
  const matchesIn = (source: string): Array<Fields> => [
    from(source),
    ...(dependsOnLines(pattern) ? [{ op: "allMatches", re: untrimmedLine }] : []),
    { op: "allMatches", re }
  ]
  return makeRule("forbid-text", [pattern], options, {
    mechanism: "added-only",
    scope: scopeOf(globs),
    supply: { pre: "empty", post: "empty" },
    extract: {
      before: matchesIn("pre"),
      after: matchesIn("post"),
      added: [{ op: "onlyIn", of: "after", notIn: "before", count: true }]
    },
    relate: [relate("none-added", "empty", "added", "adds forbidden text: {value}")]
  })
}

export const forbidCommand = (pattern: string, options: RuleOptions): Rule =>
  makeRule("forbid-command", [pattern], options, {
    mechanism: "forbidden-command",
    scope: { source: "command" },
    extract: { found: [from("command"), { op: "allMatches", re: commandPattern(pattern) }] },
    relate: [relate("not-run", "empty", "found", "this command is forbidden: {value}")]
  })

export const requires = (when: Globs, globs: Globs, options: RuleOptions): Rule =>
  makeRule("requires", globs, options, {
    mechanism: "naming",
    scope: scopeOf(when),
    extract: { others: [from("changes"), { op: "items" }, { op: "matches", re: patternsOf(globs).join("|") }] },
    relate: [relate("together", "nonEmpty", "others", `this change also needs one to ${globs.join(" or ")}`)]
  })
