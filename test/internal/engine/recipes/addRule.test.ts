import { describe, expect, it } from "vitest"
import { parse } from "yaml"
import { addRule } from "../../../../src/internal/engine/recipes/addRule.js"
import * as Rules from "../../../../src/Rules.js"

const rule = Rules.readOnly("it's #1: a", { id: "true", why: "one\ntwo" })
const draft = "{ id: old, why: later, draft: true }"
const jsonDraft = JSON.stringify(parse(draft))

const add = (text: string, name = "polydeukes.config.yaml", added = rule, isIdChosen = true) =>
  addRule({ name, bytes: Buffer.from(text) }, added, isIdChosen)

/** Whether `whole` is `part` with characters added. */
const keeps = (whole: string, part: string) => {
  let kept = 0
  for (const character of whole.split("")) if (character === part[kept]) kept++
  return kept === part.length
}

const yamlLayouts = {
  nothing: "",
  "only a comment": "# soon",
  "an empty map": "# top\n{} # none\n",
  "no list": "# top\nprotectedPaths:   [ a ]  # why\n# end",
  "document markers": "---\nprotectedPaths: [a]\n...\n",
  "only a start marker": "---\n",
  "an indented top": "  protectedPaths: [a]\n",
  "an empty list": "disciplines: [] # none\nprotectedPaths: [a]\n",
  "an empty list at the very end": "disciplines: []",
  "an empty list on its own line": "disciplines:\n  []\nprotectedPaths: [a]\n",
  "an empty list with a comment": "disciplines: [\n  # none\n]\n",
  "no value": "disciplines:\nprotectedPaths: [a]\n",
  "no value and comments": "disciplines: # none\n  # - id: x\nprotectedPaths: [a]\n",
  "a block list": `disciplines:\n    - ${draft} # old\n\n# next\nprotectedPaths: [a]\n`,
  "a list that is not indented": `"disciplines":\n- ${draft}\nprotectedPaths: [a]`,
  "a last block scalar": "disciplines:\n  - id: old\n    draft: true\n    why: |+\n      a\n\nprotectedPaths: [a]\n",
  "an anchored list": `disciplines: &all\n  - ${draft}\n`,
  "a flow list": `disciplines: [${draft}] # old\n`,
  "a flow list on several lines": `disciplines: [\n  ${draft} # a, b\n]\n`,
  "a trailing comma": `disciplines:\n  [\n    ${draft},\n  ]\n`,
  "a flow map": "{ protectedPaths: [a] }\n"
}

const jsonLayouts = {
  nothing: "\n",
  "{}": "{}\n",
  "one line": `{"disciplines":[${jsonDraft}]}`,
  "no list on one line": '{"protectedPaths":["a"]}',
  tabs: JSON.stringify({ disciplines: [parse(draft)], protectedPaths: ["a"] }, null, "\t"),
  "an empty list": JSON.stringify({ disciplines: [] }, null, 4),
  "no list": JSON.stringify({ protectedPaths: ["a"] }, null, 2)
}

describe.each([
  ["yaml", yamlLayouts, parse],
  ["json", jsonLayouts, JSON.parse]
])("a %s config", (extension, layouts, read) => {
  it.each(Object.entries(layouts))("with %s keeps its text, line ends and BOM", (_, text) => {
    const name = `polydeukes.config.${extension}`
    const result = String(add(text, name).bytes)
    const before = parse(text) ?? {}
    expect(read(result)).toEqual({ ...before, disciplines: [...(before.disciplines ?? []), rule] })
    expect(keeps(result, text.replace(/ *(\[\]|\{\})/, ""))).toBe(true)
    const saved = (clean: string) => `\ufeff${text.includes("\n") ? clean.replaceAll("\n", "\r\n") : clean}`
    expect(String(add(saved(text), name).bytes)).toBe(saved(result))
  })
})

const old = "{ id: first, forbid-run: sudo }"

it.each([
  ...Object.values(yamlLayouts),
  ...Object.values(jsonLayouts),
  "adapters:\nprotectedPaths: [a]\n",
  "adapters: {} # none\n",
  "adapters:\n    other: { a: 1 } # kept\n\n# next\nprotectedPaths: [a]\n",
  "adapters: { other: {} }\n",
  "adapters:\n  effect:\n    rules: # none\n",
  `adapters:\n  effect:\n    rules:\n    - ${old}\n  other: {}\n`,
  `adapters: { effect: { rules: [${old}] } }\n`,
  "disciplines: ~\nsessionDisciplines: # none\n"
])("adds a rule under adapters.effect to %j", (text) => {
  const entry = Rules.secret("*.pem")
  const [before, result] = [parse(text) ?? {}, String(add(text, undefined, entry).bytes)]
  const lists = Object.keys(before).flatMap((key) => (before[key] === null ? [[key, []]] : []))
  const rules = [...(before.adapters?.effect?.rules ?? []), entry]
  expect(parse(result)).toEqual({
    ...before,
    ...Object.fromEntries(lists),
    adapters: { ...before.adapters, effect: { rules } }
  })
  expect(keeps(result, text.replace(/ *(\[\]|\{\}|~)/, ""))).toBe(true)
})

it("gives the other list a value if it has none", () => {
  expect(String(add("disciplines:\nsessionDisciplines: # later\n").bytes)).toMatch(
    /\nsessionDisciplines: \[\] # later\n$/
  )
})

it("adds no second irreversible rule, which could turn nothing off", () => {
  const text = String(add("", undefined, Rules.irreversible()).bytes)
  expect(() => add(text, undefined, Rules.irreversible({ except: ["publish"] }), false)).toThrow("edit that one")
})

it("puts a rule below the last one's comments and above the next key's, spaced as the others are", () => {
  const head = `disciplines:\n  - ${draft.replace("old", "older")}\n\n  - ${draft}\n    # about old\n`
  const tail = "\n# about paths\nprotectedPaths: [a]\n"
  expect(String(add(head + tail, undefined, Rules.readOnly("vendor")).bytes)).toBe(`${head}
  - id: read-only-vendor
    enforce: block
    declare:
      mechanism: naming
      scope: { source: target.path, include: ['^vendor(/|$)'] }
      extract:
        changed: [{ op: source, of: target.path }]
      relate:
        - { id: untouched, relation: { op: empty, of: changed }, message: 'this path is read-only' }
${tail}`)
})

it("numbers a default id that is taken, adds no rule twice, and refuses a chosen id that is taken", () => {
  const [first, second] = [Rules.readOnly("a/b"), Rules.readOnly("a.b")]
  const text = String(add("{}", undefined, first, false).bytes)
  expect(add(text, undefined, second, false).id).toBe("read-only-a-b-2")
  expect(add(text, undefined, first, false)).toEqual({ id: "read-only-a-b" })
  expect(() => add(text, undefined, Rules.forbidCommand("x", { id: first.id }))).toThrow("already has a rule")
})

it.each([
  ["protectedPath: [a]\n", "unknown key 'protectedPath'"],
  ["disciplines: {}\n", "disciplines must be an array"],
  ["disciplines: none\n", "disciplines must be an array"],
  ["adapters: { effect: { rule: [] } }\n", "unknown key 'rule' in adapters.effect"],
  ["- a\n", "must be a plain object"],
  ["a: [\n", "failed to parse"],
  ["protectedPaths: &none []\ndisciplines: *none\n", "--print"],
  ["disciplines: &none []\nprotectedPaths: *none\n", "--print"]
])("refuses %j", (text, cause) => {
  expect(() => add(text)).toThrow(cause)
})
