import * as Effect from "effect/Effect"
import { existsSync } from "node:fs"
import { join, resolve } from "node:path"
import { attempt, ensure, fail, Fault } from "../../internal/core/fault.js"
import { isString, own } from "../../internal/core/values.js"
import { findConfig } from "../../internal/engine/config/configFile.js"
import { type AddedRule, addRule } from "../../internal/engine/recipes/addRule.js"
import { BeingEdited, editConfig } from "../../internal/engine/recipes/editConfig.js"
import { describeReach } from "../../internal/engine/recipes/globs.js"
import { describeSlashes } from "../../internal/engine/recipes/patterns.js"
import * as recipes from "../../internal/engine/recipes/recipes.js"
import { asConfigLines } from "../../internal/engine/recipes/splice.js"
import { makeCommand, type PlainCommand, text, texts, toggle, type ValuesOf } from "./command.js"
import { root } from "./engine.js"
import { inline, mistake, print, type Stop } from "./output.js"

const ruleOptions = {
  in: texts("GLOB", "For forbid-text: the files to search. It can be repeated."),
  when: texts("GLOB", "For requires: the files that may not change alone. It can be repeated."),
  except: texts(
    "GLOB|ID",
    "For secret: files that are not secret. For irreversible: the id of an entry to turn off. It can be repeated."
  ),
  id: text("ID", "The rule's name; by default it is made from the arguments."),
  why: text("TEXT", "The reason, which an agent reads when it breaks the rule."),
  advise: toggle("Report a break and let it through. By default a break blocks."),
  print: toggle("Print the rule, and change no file."),
  root
}

type RuleFlags = ValuesOf<typeof ruleOptions>

interface RuleKind {
  /** The option that this kind of rule requires. No other kind accepts it. */
  readonly needs?: "in" | "when"
  /** What the values of `--except` are, if this kind of rule accepts that option. */
  readonly except?: "GLOB" | "ID"
  readonly takes: "GLOB..." | "[GLOB...]" | "PATTERN" | "WORDS" | ""
  readonly meaning: string
  readonly build: (words: ReadonlyArray<string>, given: RuleFlags) => recipes.AnyRule
}

const ruleKinds: Readonly<Record<string, RuleKind>> = {
  "read-only": { takes: "GLOB...", meaning: "The files may be read, but never changed.", build: recipes.readOnly },
  "append-only": {
    takes: "GLOB...",
    meaning: "New files may be added; existing ones may not be changed or deleted.",
    build: recipes.appendOnly
  },
  "no-delete": { takes: "GLOB...", meaning: "The files may be edited, but not deleted.", build: recipes.noDelete },
  "forbid-text": {
    needs: "in",
    takes: "PATTERN",
    meaning: "The files may not gain a match of the pattern.",
    build: ([pattern], given) => recipes.forbidText(given.in, pattern!, given)
  },
  "forbid-command": {
    takes: "PATTERN",
    meaning: "Refuses shell commands that match the pattern.",
    build: ([pattern], given) => recipes.forbidCommand(pattern!, given)
  },
  requires: {
    needs: "when",
    takes: "GLOB...",
    meaning: "A change to the --when files must come with a change to one of the others.",
    build: (globs, given) => recipes.requires(given.when, globs, given)
  },
  irreversible: {
    takes: "",
    except: "ID",
    meaning: "Refuses commands that cannot be undone, such as a forced push.",
    build: (_, given) => recipes.irreversible(given.except, given)
  },
  "forbid-run": {
    takes: "WORDS",
    meaning: "Refuses a program with these subcommands and flags, however they are spelled.",
    build: (words, given) => recipes.forbidRun(words.join(" "), given)
  },
  secret: {
    takes: "[GLOB...]",
    except: "GLOB",
    meaning: "Keeps these files' secrets from the model. The default is .env files and private keys.",
    build: (globs, given) =>
      globs.length > 0 ? recipes.secret(globs, given.except, given) : recipes.usualSecret(given.except, given)
  }
}

const usageOf = (name: string, { needs, takes, except }: RuleKind): string =>
  [name, needs && `--${needs} GLOB`, takes, except && `[--except ${except}]`].filter(Boolean).join(" ")

/**
 * Builds the rule that the operands ask for, with notes on how they were understood. Throws a `Fault` for a mistake.
 */
const readRule = (given: RuleFlags, [action, name, ...words]: ReadonlyArray<string>) => {
  const kindNames = Object.keys(ruleKinds).join(", ")
  ensure(action === undefined || action === "add", `there is no 'rule ${action}'; write: rule add KIND ...`)
  ensure(name !== undefined, `write: rule add KIND ...; the kinds are ${kindNames}`)
  const kind = own(ruleKinds, name) ?? fail(`'${name}' is not a kind of rule; the kinds are ${kindNames}`)
  const usage = `write: rule add ${usageOf(name, kind)}`
  for (const flag of ["in", "when"] as const) {
    if (kind.needs === flag) ensure(given[flag].length > 0, `${name} needs --${flag}; ${usage}`)
    else ensure(given[flag].length === 0, `${name} takes no --${flag}; ${usage}`)
  }
  ensure(kind.except || given.except.length === 0, `${name} takes no --except; ${usage}`)
  ensure(kind.takes !== "" || words.length === 0, `${name} takes no '${words[0]}'; ${usage}`)
  const needed = { "GLOB...": "a GLOB", PATTERN: "a PATTERN", WORDS: "WORDS", "[GLOB...]": "", "": "" }[kind.takes]
  ensure(needed === "" || words.length > 0, `${name} needs ${needed}; ${usage}`)
  const takesPattern = kind.takes === "PATTERN"
  ensure(!takesPattern || words.length === 1, `${name} takes one pattern; put it, and each glob, in quotes`)

  const globs = [...given.in, ...given.when, ...(kind.takes.includes("GLOB") ? [...words, ...given.except] : [])]
  // In a glob, a leading slash stands for the root, so an absolute path would match nothing.
  const folder = resolve(given.root)
  const absolute = globs.find((glob) => glob.startsWith(`${folder}/`) && !existsSync(join(folder, folder)))
  ensure(absolute === undefined, `write '${absolute}' relative to the root, ${folder}`)
  const rule = kind.build(words, given)
  const notes = [...globs.map(describeReach), takesPattern ? describeSlashes(words[0]!) : undefined]
  return { rule, notes: notes.filter(isString) }
}

const save = (given: RuleFlags, rule: recipes.AnyRule): AddedRule & { readonly path: string } => {
  const name =
    findConfig(given.root) ?? fail(`no config in ${resolve(given.root)}; run pdks-effect init, or give --root`)
  const path = join(given.root, name)
  try {
    return { path, ...editConfig(path, (bytes) => addRule({ name, bytes }, rule, given.id !== undefined)) }
  } catch (error) {
    if (error instanceof Fault) throw error
    return fail(`cannot write ${path}: ${(error as Error).message}`)
  }
}

const lockAttempts = 60

const saveInTurn = (given: RuleFlags, rule: recipes.AnyRule): Effect.Effect<ReturnType<typeof save>, Stop> =>
  Effect.gen(function* () {
    for (let attempts = 1; ; attempts++) {
      const saved = attempt(() => save(given, rule))
      if (!(saved instanceof Fault)) return saved
      const mayClear = saved instanceof BeingEdited && attempts < lockAttempts
      yield* mayClear ? Effect.sleep("50 millis") : mistake(`${saved.message}; nothing was written`)
    }
  })

export const rule: PlainCommand = makeCommand({
  description: [
    "Add an everyday rule to the config: rule add KIND ...",
    "",
    ...Object.entries(ruleKinds).map(([name, kind]) => `  ${usageOf(name, kind).padEnd(34)}${kind.meaning}`),
    "",
    "Put globs, words and patterns in quotes. A PATTERN is a regular expression. If it starts with --, put it last, after --."
  ].join("\n"),
  operands: ["add", "KIND", "ARGUMENT..."],
  options: ruleOptions,
  run: (given, operands) =>
    Effect.gen(function* () {
      const asked = attempt(() => readRule(given, operands))
      if (asked instanceof Fault) return yield* mistake(asked.message)
      if (given.print) return yield* print(asConfigLines(asked.rule).join("\n"))
      const { bytes, id, path } = yield* saveInTurn(given, asked.rule)
      if (bytes === undefined) return yield* print(inline(`${path} already has this rule, as ${id}.`))
      yield* print([`Added ${id} to ${path}.`, ...asked.notes].map(inline).join("\n"))
    })
})
