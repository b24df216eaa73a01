import * as Effect from "effect/Effect"
import { existsSync } from "node:fs"
import { join, resolve } from "node:path"
import { attempt, ensure, fail, Fault } from "../../internal/core/fault.js"
import { isString, own } from "../../internal/core/values.js"
import { findConfig } from "../../internal/engine/config/configFile.js"
import { type Addition, addRule } from "../../internal/engine/recipes/addRule.js"
import { BeingEdited, editConfig } from "../../internal/engine/recipes/editConfig.js"
import { describeReach } from "../../internal/engine/recipes/globs.js"
import { describeSlashes } from "../../internal/engine/recipes/patterns.js"
import * as recipes from "../../internal/engine/recipes/recipes.js"
import { asConfigLines } from "../../internal/engine/recipes/splice.js"
import { makeCommand, type PlainCommand, text, texts, toggle, type ValuesOf } from "./command.js"
import { root } from "./engine.js"
import { inline, mistake, print, type Stop } from "./output.js"

const ruleOptions = {
  in: texts("GLOB", "For forbid-text: the files. Repeat it for several."),
  when: texts("GLOB", "For requires: the files whose change needs another. Repeat it for several."),
  id: text("ID", "The rule's name; by default it is made from the arguments."),
  why: text("TEXT", "The reason, which an agent reads when it breaks the rule."),
  advise: toggle("Report a break and let it through. By default a break blocks."),
  print: toggle("Print the rule, and change no file."),
  root
}

type Given = ValuesOf<typeof ruleOptions>

interface Kind {
  /** The option that this kind needs, and that no other takes. */
  readonly needs?: "in" | "when"
  readonly takes: "GLOB..." | "PATTERN"
  readonly meaning: string
  readonly build: (words: ReadonlyArray<string>, given: Given) => recipes.Rule
}

const ruleKinds: Readonly<Record<string, Kind>> = {
  "read-only": { takes: "GLOB...", meaning: "May be read and named, never changed.", build: recipes.readOnly },
  "append-only": {
    takes: "GLOB...",
    meaning: "New files may be added; existing ones may not change or go.",
    build: recipes.appendOnly
  },
  "no-delete": { takes: "GLOB...", meaning: "May be edited, not removed.", build: recipes.noDelete },
  "forbid-text": {
    needs: "in",
    takes: "PATTERN",
    meaning: "No new match on any line.",
    build: ([pattern], given) => recipes.forbidText(given.in, pattern!, given)
  },
  "forbid-command": {
    takes: "PATTERN",
    meaning: "No shell command that matches.",
    build: ([pattern], given) => recipes.forbidCommand(pattern!, given)
  },
  requires: {
    needs: "when",
    takes: "GLOB...",
    meaning: "A change set that touches the first also touches one of the others.",
    build: (globs, given) => recipes.requires(given.when, globs, given)
  }
}

const usageOf = (name: string, { needs, takes }: Kind): string => `${name} ${needs ? `--${needs} GLOB ` : ""}${takes}`

/** The rule that the operands ask for, and notes on how it reads them. It throws a `Fault` for a mistake. */
const readRule = (given: Given, [action, name, ...words]: ReadonlyArray<string>) => {
  const kindNames = Object.keys(ruleKinds).join(", ")
  ensure(action === undefined || action === "add", `there is no 'rule ${action}'; write: rule add KIND ...`)
  ensure(name !== undefined, `write: rule add KIND ...; the kinds are ${kindNames}`)
  const kind = own(ruleKinds, name) ?? fail(`'${name}' is no kind of rule; they are ${kindNames}`)
  const usage = `write: rule add ${usageOf(name, kind)}`
  for (const flag of ["in", "when"] as const) {
    if (kind.needs === flag) ensure(given[flag].length > 0, `${name} needs --${flag}; ${usage}`)
    else ensure(given[flag].length === 0, `${name} takes no --${flag}; ${usage}`)
  }
  ensure(words.length > 0, `${name} needs a ${kind.takes.replace("...", "")}; ${usage}`)
  const takesPattern = kind.takes === "PATTERN"
  ensure(!takesPattern || words.length === 1, `${name} takes one pattern; put it, and each glob, in quotes`)

  const globs = [...given.in, ...given.when, ...(takesPattern ? [] : words)]
  // A leading slash stands for the root, so an absolute path would match nothing.
  const folder = resolve(given.root)
  const absolute = globs.find((glob) => glob.startsWith(`${folder}/`) && !existsSync(join(folder, folder)))
  ensure(absolute === undefined, `write '${absolute}' relative to the root, ${folder}`)
  const rule = kind.build(words, given)
  const notes = [...globs.map(describeReach), takesPattern ? describeSlashes(words[0]!) : undefined]
  return { rule, notes: notes.filter(isString) }
}

const save = (given: Given, rule: recipes.Rule): Addition & { readonly path: string } => {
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

const saveInTurn = (given: Given, rule: recipes.Rule): Effect.Effect<ReturnType<typeof save>, Stop> =>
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
    ...Object.entries(ruleKinds).map(([name, kind]) => `  ${usageOf(name, kind).padEnd(31)}${kind.meaning}`),
    "",
    "Put globs and patterns in quotes. A PATTERN is a regular expression; one that starts with -- goes last, after --."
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
