// Builds common rules as plain config entries. Each function throws a `Fault` if its arguments cannot make a valid
// rule.
import { attempt, ensure, fail, Fault } from "../../core/fault.js"
import { type Fields, hasText, isObject } from "../../core/values.js"
import { readAdapterRules } from "../adapter/rules.js"
import { readDisciplines } from "../rules/disciplines.js"
import { usualSecrets } from "../secrets/selection.js"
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
 * An entry of a config's `adapters.effect.rules`, as plain JSON. `pdks` alone ignores it.
 *
 * @since 0.1.0
 * @category models
 */
export type AdapterEntry = Omit<Rule, "declare"> &
  (
    | { readonly irreversible: { readonly except: ReadonlyArray<string> } }
    | { readonly "forbid-run": string }
    | { readonly secret: { readonly files: ReadonlyArray<string>; readonly except: ReadonlyArray<string> } }
  )

export type AnyRule = Rule | AdapterEntry

/**
 * @since 0.1.0
 * @category models
 */
export interface RuleOptions {
  /** The rule's name in findings and rule tests. By default it is made from the kind of rule and its arguments. */
  readonly id?: string | undefined
  /** The reason, which the agent reads when it breaks the rule. */
  readonly why?: string | undefined
  /** If true, a break is reported and let through. By default a break blocks. */
  readonly advise?: boolean | undefined
}

type GlobList = ReadonlyArray<string>

export const adapterList = "adapters.effect.rules"

/**
 * Returns the config list in which the rule belongs. A discipline about commands goes in `sessionDisciplines`, because
 * it applies only to tool calls.
 */
export const listOfRule = (rule: AnyRule): "disciplines" | "sessionDisciplines" | typeof adapterList => {
  if (!("declare" in rule)) return adapterList
  const { scope } = rule.declare
  return isObject(scope) && scope.source === "command" ? "sessionDisciplines" : "disciplines"
}

const longestId = 48

const defaultId = (kind: string, subjects: ReadonlyArray<string>): string => {
  // Escapes such as `\b` are removed first, so that their letters do not end up in the id.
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

const headOf = (kind: string, subjects: ReadonlyArray<string>, options: RuleOptions): Omit<Rule, "declare"> => {
  const { id = defaultId(kind, subjects), why, advise } = options
  ensure(hasText(id), "the id must not be blank")
  return { id, ...(hasText(why) && { why }), enforce: advise ? "advise" : "block" }
}

const makeRule = (kind: string, subjects: ReadonlyArray<string>, options: RuleOptions, declare: Fields): Rule => {
  const rule: Rule = { ...headOf(kind, subjects, options), declare }
  readDisciplines({ [listOfRule(rule)]: [rule] })()
  return rule
}

const patternsOf = (globs: GlobList): Array<string> => {
  // A scope with no pattern would cover every file.
  ensure(globs.length > 0, "the rule needs at least one glob")
  return globPatterns(globs)
}

const scopeOf = (globs: GlobList): Fields => ({ source: "target.path", include: patternsOf(globs) })

const from = (source: string): Fields => ({ op: "source", of: source })

const relate = (id: string, op: "empty" | "nonEmpty", of: string, message: string): Fields => ({
  id,
  relation: { op, of },
  message
})

export const readOnly = (globs: GlobList, options: RuleOptions): Rule =>
  makeRule("read-only", globs, options, {
    mechanism: "naming",
    scope: scopeOf(globs),
    extract: { changed: [from("target.path")] },
    relate: [relate("untouched", "empty", "changed", "this path is read-only")]
  })

export const appendOnly = (globs: GlobList, options: RuleOptions): Rule =>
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

export const noDelete = (globs: GlobList, options: RuleOptions): Rule =>
  makeRule("no-delete", globs, options, {
    mechanism: "naming",
    scope: scopeOf(globs),
    supply: { post: "empty" },
    extract: { after: [from("post")] },
    relate: [relate("kept", "nonEmpty", "after", "this file may not be deleted or moved")]
  })

// Matches a whole line. The `lines` step is not used, because it trims indentation and trailing spaces.
const untrimmedLine = String.raw`[^\r\n\uFEFF]+`

export const forbidText = (globs: GlobList, pattern: string, options: RuleOptions): Rule => {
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

export const requires = (when: GlobList, globs: GlobList, options: RuleOptions): Rule =>
  makeRule("requires", globs, options, {
    mechanism: "naming",
    scope: scopeOf(when),
    extract: { others: [from("changes"), { op: "items" }, { op: "matches", re: patternsOf(globs).join("|") }] },
    relate: [relate("together", "nonEmpty", "others", `this change also needs one to ${globs.join(" or ")}`)]
  })

const checked = (entry: AdapterEntry): AdapterEntry => {
  const fault = attempt(() => readAdapterRules({ adapters: { effect: { rules: [entry] } } }))
  // The entry is not in a config yet, so its made-up position is removed from the message.
  return fault instanceof Fault ? fail(fault.message.replace(`${adapterList}[0].`, "")) : entry
}

export const irreversible = (except: ReadonlyArray<string>, options: RuleOptions): AdapterEntry =>
  checked({ ...headOf("irreversible", [], options), irreversible: { except } })

export const forbidRun = (words: string, options: RuleOptions): AdapterEntry =>
  checked({ ...headOf("forbid-run", [words], options), "forbid-run": words })

export const secret = (files: GlobList, except: GlobList, options: RuleOptions): AdapterEntry =>
  checked({ ...headOf("secret", files, options), secret: { files, except } })

/** Makes the `secret` rule that covers `.env` files and private keys in every folder. */
export const usualSecret = (except: GlobList, options: RuleOptions): AdapterEntry =>
  secret(usualSecrets.files, [...usualSecrets.except, ...except], { ...options, id: options.id ?? "secret" })
