/**
 * Everyday rules as plain values, the same that `pdks-effect rule add` writes. `pdks` loads them too.
 *
 * Paths are globs from the root. A name with no wildcard also covers what is below it, and a lone name with a
 * wildcard, such as `*.pem`, applies in every folder. As `new RegExp` does, each function throws when it is given
 * something that it cannot use: a `TypeError` that names the cause.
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
import * as recipes from "./internal/engine/recipes/recipes.js"
import type { Rule, RuleOptions } from "./internal/engine/recipes/recipes.js"
import { readDisciplines } from "./internal/engine/rules/disciplines.js"

export type { RuleOptions as Options, Rule }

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

const withOptions = (options: RuleOptions, otherNames: ReadonlyArray<string>, build: () => Rule): Rule =>
  orTypeError(() => {
    const complaint = having(optionShapes)(options)
    ensure(complaint === undefined, `options${complaint}`)
    // The config's own word for the level is the likeliest mistake, and resembles no option.
    ensure(!("enforce" in options), "options.enforce is no option: a rule blocks unless it has advise: true")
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
  // Every match counts and anchors hold at each line anyway, so `g` and `m` change nothing.
  const modifiers = pattern.flags.replace(/[gm]/g, "")
  ensure(/^[is]*$/.test(modifiers), `the pattern ${pattern} may have only the flags i, s, g and m`)
  return modifiers === "" ? pattern.source : `(?${modifiers}:${pattern.source})`
}

/**
 * The files may be read and named, but never created, changed or deleted. Against a shell command, this holds in a
 * transaction.
 *
 * @since 0.1.0
 * @category recipes
 */
export const readOnly = (globs: Globs, options: RuleOptions = {}): Rule =>
  withOptions(options, [], () => recipes.readOnly(globList(globs, "globs"), options))

/**
 * New files may be added. Those that exist may not change or go.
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
 * Puts each rule in its list. As JSON, the result is a config or a config layer. It throws if two rules share an id.
 *
 * @since 0.1.0
 * @category constructors
 */
export const toConfig = (
  rules: ReadonlyArray<Rule>
): { readonly disciplines: ReadonlyArray<Rule>; readonly sessionDisciplines: ReadonlyArray<Rule> } =>
  orTypeError(() => {
    const inList = (list: string): ReadonlyArray<Rule> => rules.filter((rule) => recipes.listOfRule(rule) === list)
    const config = { disciplines: inList("disciplines"), sessionDisciplines: inList("sessionDisciplines") }
    readDisciplines(config)()
    return config
  })
