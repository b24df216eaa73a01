import { posix } from "node:path"
import { ensure, fail } from "../../core/fault.js"
import { type Fields, isName, isObject, isStrings } from "../../core/values.js"
import { compilePattern, type Pattern } from "./patterns.js"
import { at, quotedList } from "./place.js"

const fixedNames = ["target.path", "pre", "post", "state", "changes", "command", "actor"] as const

/** Says where the value of a source comes from. */
export type Origin =
  | { readonly kind: (typeof fixedNames)[number] | "sidecar" | "transcript" }
  | { readonly kind: "file"; readonly path: string }

export type Sources = ReadonlyMap<string, Origin>

export type Policy = "error" | "pass" | "empty"

export interface Scope {
  readonly source: string
  /** The patterns of `include`, as written. */
  readonly written: ReadonlyArray<string>
  readonly admits: (text: string) => boolean
}

const bindingKinds = ["file", "sidecar", "transcript"] as const

const readBinding = (binding: Fields): Origin => {
  const [kind, ...others] = bindingKinds.filter((each) => each in binding)
  ensure(kind !== undefined && others.length === 0, `must name exactly one kind, one of ${quotedList(bindingKinds)}`)
  const value = binding[kind]
  if (kind !== "file") {
    ensure(value === true, `${kind} must be the literal true`)
    return { kind }
  }
  ensure(isName(value), "file must be a non-empty string")
  ensure(!value.startsWith("/"), `file must be a repo-relative path, not '${value}'`)
  ensure(!value.split("/").includes(".."), `file carries a '..' segment: '${value}'`)
  return { kind, path: posix.normalize(value) }
}

/** Returns all the sources that a declaration can read: the fixed ones, and those that its `sources` block adds. */
export const readSources = (id: string, bindings: unknown = {}): Sources => {
  ensure(isObject(bindings), `${id} sources: sources must be an object`)
  const sources = new Map<string, Origin>(fixedNames.map((kind) => [kind, { kind }]))
  for (const [name, binding] of Object.entries(bindings)) {
    ensure(name !== "", `${id} sources: sources carries an empty source name`)
    at(`${id} sources.${name}`, (only) => {
      ensure(
        !sources.has(name),
        `shadows the world's own source of that name — the fixed names are ${quotedList(fixedNames)}`
      )
      ensure(isObject(binding), "the binding must be an object")
      only(binding, bindingKinds)
      sources.set(name, readBinding(binding))
    })
  }
  return sources
}

const textKinds = ["target.path", "pre", "post", "command"]

const patterns = (scope: Fields, key: string, flags: "" | "i"): Array<Pattern> => {
  const { [key]: list = [] } = scope
  ensure(isStrings(list), `${key} must be an array of strings`)
  return list.map((source) => compilePattern(source, flags) ?? fail(`cannot compile the expression '${source}'`))
}

export const readScope = (id: string, scope: unknown, sources: Sources): Scope =>
  at(`${id} scope`, (only) => {
    ensure(isObject(scope), "scope must be an object")
    only(scope, ["source", "include", "exclude", "excludeIgnoreCase"])
    const { source, excludeIgnoreCase = false } = scope
    ensure(isName(source), "source must be a non-empty string")
    ensure(
      textKinds.includes(source) || sources.get(source)?.kind === "file",
      `source '${source}' is not a string-valued source; scope admits ${quotedList(textKinds)}, or a file source`
    )
    ensure(typeof excludeIgnoreCase === "boolean", "excludeIgnoreCase must be a boolean")
    const include = patterns(scope, "include", "")
    const exclude = patterns(scope, "exclude", excludeIgnoreCase ? "i" : "")
    return {
      source,
      written: (scope.include ?? []) as ReadonlyArray<string>,
      admits: (text) =>
        (include.length === 0 || include.some((pattern) => pattern.test(text))) &&
        !exclude.some((pattern) => pattern.test(text))
    }
  })

export const readSupply = (id: string, sources: Sources, supply: unknown = {}): ReadonlyMap<string, Policy> =>
  at(`${id} supply`, () => {
    ensure(isObject(supply), "supply must be an object")
    return new Map(
      Object.entries(supply).map(([name, policy]) => {
        ensure(sources.has(name), `names the source '${name}', which no fixed name or binding supplies`)
        ensure(
          name !== "state" || policy !== "empty",
          "'empty' does not apply to the paired source — an absent pair is not two empty states"
        )
        ensure(
          policy === "error" || policy === "pass" || policy === "empty",
          `${name} must be one of 'error', 'pass', 'empty'`
        )
        return [name, policy]
      })
    )
  })
