/**
 * Builds common rules as plain values. They are the same rules that `pdks-effect rule add` writes. `pdks` loads them
 * too, but ignores those from `irreversible`, `forbidRun` and `secret`.
 *
 * Paths are globs that start at the root. A name without a wildcard also covers everything below it. A single name with
 * a wildcard, such as `*.pem`, applies in every folder. Each function throws a `TypeError` that names the cause if it
 * cannot use its arguments.
 *
 * @example
 * ```ts
 * import { writeFileSync } from "node:fs"
 * import * as Rules from "polydeukes-effect/Rules"
 *
 * const config = Rules.toConfig([
 *   Rules.readOnly(["vendor", "*.pem"]),
 *   Rules.appendOnly("migrations", { why: "they have run in production" }),
 *   Rules.forbidText({ in: "src", pattern: /console\.log/, advise: true }),
 *   Rules.forbidCommand(/git push .*--force/),
 *   Rules.requires({ when: "src", oneOf: ["CHANGELOG.md", ".changeset"] })
 * ])
 *
 * // The file serves as a project's config, or as the `configLayer` of a check.
 * writeFileSync("polydeukes.config.json", JSON.stringify(config, null, 2))
 * ```
 *
 * @since 0.1.0
 */
import { attempt, ensure, fail, Fault } from "./internal/core/fault.js"
import { misspeltOption } from "./internal/core/options.js"
import { expecting, having, optional, text } from "./internal/core/shape.js"
import { isString, isStrings } from "./internal/core/values.js"
import { readAdapterRules } from "./internal/engine/adapter/rules.js"
import * as recipes from "./internal/engine/recipes/recipes.js"
import type { AdapterEntry, Rule, RuleOptions } from "./internal/engine/recipes/recipes.js"
import { readDisciplines } from "./internal/engine/rules/disciplines.js"

export type { AdapterEntry, RuleOptions as Options, Rule }

/**
 * One glob, or several.
 *
 * @since 0.1.0
 * @category models
 */
export type Globs = string | ReadonlyArray<string>

const orTypeError = <A>(build: () => A): A => {
  const built = attempt(build)
  if (built instanceof Fault) throw new TypeError(built.message)
  return built
}

const optionShapes = {
  id: optional(text),
  why: optional(text),
  advise: optional(expecting("true or false", (value) => typeof value === "boolean"))
}

const withOptions = <A>(options: RuleOptions, otherNames: ReadonlyArray<string>, build: () => A): A =>
  orTypeError(() => {
    const complaint = having(optionShapes)(options)
    ensure(complaint === undefined, `options${complaint}`)
    // Users are likely to write `enforce`, as in the config. It resembles no option, so it needs its own message.
    ensure(!("enforce" in options), "options.enforce is not an option; a rule blocks unless it has advise: true")
    const misspelt = misspeltOption(options, [...Object.keys(optionShapes), ...otherNames])
    return misspelt === undefined ? build() : fail(misspelt.reason)
  })

const globList = (globs: Globs, name: string): ReadonlyArray<string> => {
  const list = isString(globs) ? [globs] : globs
  return isStrings(list) ? list : fail(`${name} must be a glob or an array of globs`)
}

const patternText = (pattern: string | RegExp): string => {
  if (isString(pattern)) return pattern
  ensure(pattern instanceof RegExp, "pattern must be a string or a RegExp")
  // `g` and `m` are dropped. Rules already count every match, and anchors already match at each line.
  const modifiers = pattern.flags.replace(/[gm]/g, "")
  ensure(/^[is]*$/.test(modifiers), `the pattern ${pattern} may have only the flags i, s, g and m`)
  return modifiers === "" ? pattern.source : `(?${modifiers}:${pattern.source})`
}

/**
 * The files may be read and named, but never created, changed or deleted. A shell command is held to this only when it
 * runs in a transaction.
 *
 * @since 0.1.0
 * @category recipes
 */
export const readOnly = (globs: Globs, options: RuleOptions = {}): Rule =>
  withOptions(options, [], () => recipes.readOnly(globList(globs, "globs"), options))

/**
 * New files may be added. Existing files may not be changed or deleted.
 *
 * @since 0.1.0
 * @category recipes
 */
export const appendOnly = (globs: Globs, options: RuleOptions = {}): Rule =>
  withOptions(options, [], () => recipes.appendOnly(globList(globs, "globs"), options))

/**
 * The files may be edited, but not deleted or moved.
 *
 * @since 0.1.0
 * @category recipes
 */
export const noDelete = (globs: Globs, options: RuleOptions = {}): Rule =>
  withOptions(options, [], () => recipes.noDelete(globList(globs, "globs"), options))

/**
 * No file may gain a match of the pattern, which is tried on each line. Matches that a file already has may stay.
 *
 * @since 0.1.0
 * @category recipes
 */
export const forbidText = (options: RuleOptions & { readonly in: Globs; readonly pattern: string | RegExp }): Rule =>
  withOptions(options, ["in", "pattern"], () =>
    recipes.forbidText(globList(options.in, "options.in"), patternText(options.pattern), options)
  )

/**
 * No shell command may match the pattern. This rule belongs in `sessionDisciplines`, where `toConfig` puts it.
 *
 * @since 0.1.0
 * @category recipes
 */
export const forbidCommand = (pattern: string | RegExp, options: RuleOptions = {}): Rule =>
  withOptions(options, [], () => recipes.forbidCommand(patternText(pattern), options))

/**
 * A change set that touches `when` must also touch one of `oneOf`. A single tool call is not held to this.
 *
 * @since 0.1.0
 * @category recipes
 */
export const requires = (options: RuleOptions & { readonly when: Globs; readonly oneOf: Globs }): Rule =>
  withOptions(options, ["when", "oneOf"], () =>
    recipes.requires(globList(options.when, "options.when"), globList(options.oneOf, "options.oneOf"), options)
  )

/**
 * Refuses commands that cannot be undone, such as a forced push. `except` lists the ids of entries to turn off.
 *
 * @since 0.1.0
 * @category recipes
 */
export const irreversible = (
  options: RuleOptions & { readonly except?: ReadonlyArray<string> | undefined } = {}
): AdapterEntry => withOptions(options, ["except"], () => recipes.irreversible(options.except ?? [], options))

/**
 * Refuses a program with these subcommands and flags, such as `"git commit --no-verify"`, however it is spelled.
 *
 * @since 0.1.0
 * @category recipes
 */
export const forbidRun = (words: string, options: RuleOptions = {}): AdapterEntry =>
  withOptions(options, [], () => recipes.forbidRun(words, options))

/**
 * The files may not be read, and their secret values are kept from the model and out of other files.
 *
 * @since 0.1.0
 * @category recipes
 */
export const secret = (
  globs: Globs,
  options: RuleOptions & { readonly except?: Globs | undefined } = {}
): AdapterEntry =>
  withOptions(options, ["except"], () =>
    recipes.secret(globList(globs, "globs"), globList(options.except ?? [], "options.except"), options)
  )

/**
 * Builds a config from rules, with each rule in its proper list. Save it as JSON. It can also serve as a config layer,
 * unless it has a rule from `irreversible`, `forbidRun` or `secret`. Throws if two rules have the same id.
 *
 * @since 0.1.0
 * @category constructors
 */
export const toConfig = (
  rules: ReadonlyArray<Rule | AdapterEntry>
): {
  readonly disciplines: ReadonlyArray<Rule>
  readonly sessionDisciplines: ReadonlyArray<Rule>
  readonly adapters?: { readonly effect: { readonly rules: ReadonlyArray<AdapterEntry> } }
} =>
  orTypeError(() => {
    const inList = <A>(list: string): Array<A> => rules.filter((rule) => recipes.listOfRule(rule) === list) as Array<A>
    const own = inList<AdapterEntry>(recipes.adapterList)
    const config = {
      disciplines: inList<Rule>("disciplines"),
      sessionDisciplines: inList<Rule>("sessionDisciplines"),
      ...(own.length > 0 && { adapters: { effect: { rules: own } } })
    }
    readDisciplines(config)()
    readAdapterRules(config)
    return config
  })
