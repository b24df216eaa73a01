import { FastCheck as fc } from "effect"
import { renameSync, rmSync } from "node:fs"
import { join, posix } from "node:path"
import { expect, it } from "vitest"
import { deadlineIn } from "../../../../src/internal/engine/runtime/deadline.js"
import { attempt, Fault } from "../../../../src/internal/core/fault.js"
import { readDiff } from "../../../../src/internal/engine/diff/reader.js"
import { parseExactJson } from "../../../../src/internal/engine/runtime/exactJson.js"
import { relativise } from "../../../../src/internal/engine/runtime/paths.js"
import { lex } from "../../../../src/internal/engine/shell/lexer.js"
import { commitAll, git, project, write } from "../../../support/project.js"

const seed = 20261225

const textOf = (fragments: Array<string>) =>
  fc
    .array(fc.oneof({ weight: 6, arbitrary: fc.constantFrom(...fragments) }, fc.fullUnicodeString({ maxLength: 3 })), {
      maxLength: 40,
      size: "max"
    })
    .map((parts) => parts.join(""))

/** A hang is synchronous, so only the engine's own deadline could turn it into a failure. */
const unlessHanging = (work) => deadlineIn(20_000).bound(work)

it("the shell lexer reads any text, and invents none", () => {
  const fragments = [..." \t\n\r;&|<>()'\"`\\$#*-12a", "<<", "<<-", "$(", "$'", "<(", "&>", "\\\n", "\uD800"]
  fc.assert(
    fc.property(textOf(fragments), (line) => {
      const { commands, unread } = unlessHanging(() => lex(line))
      const words = commands.flatMap(({ words, redirects }) => [...words, ...redirects.map(({ target }) => target)])
      expect(words.map(({ text }) => text).join("").length).toBeLessThanOrEqual(line.length)
      for (const span of unread) expect(line).toContain(span)
    }),
    { seed, numRuns: 5000 }
  )
})

it("quoted words read back as themselves", () => {
  fc.assert(
    fc.property(fc.array(textOf([..." \n;&|<>'\"`\\$#"]), { minLength: 1 }), (words) => {
      const { commands, unread } = lex(words.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(" "))
      expect([commands.map((command) => command.words.map(({ text }) => text)), unread]).toEqual([[words], []])
    }),
    { seed, numRuns: 500 }
  )
})

it("the diff reader translates or refuses any text", () => {
  const lines = [
    "diff --git ",
    "--- ",
    "+++ ",
    "@@ -1 +1 @@",
    "@@ -0,0 +1,2 @@",
    "rename from ",
    "rename to ",
    "Binary files ",
    "+",
    "-",
    "\\"
  ]
  const fragments = [
    ...lines.map((line) => `\n${line}`),
    "\n--- a\n+++ b",
    "/dev/null",
    "a/x",
    " ",
    '"',
    "\\3",
    "\\303",
    "\t",
    "\r",
    "\n"
  ]
  const seen = new Set()
  fc.assert(
    fc.property(textOf(fragments), (text) => {
      const result = unlessHanging(() => attempt(() => readDiff(text)))
      seen.add(result instanceof Fault)
      if (result instanceof Fault) expect(result.message).toMatch(/^unified diff: /)
      else expect(result.toolCalls.length > 0).toBe(text.trim() !== "")
    }),
    { seed, numRuns: 5000 }
  )
  expect(seen.size).toBe(2)
})

it("what real git prints reads back as the changed paths", () => {
  // Without BEL, BS, VT and FF, whose escapes pdks reads as letters.
  const name = fc
    .array(fc.constantFrom(..."ab -.\"'\\\t\n\r\x01é한😀", " b", "a b"), { minLength: 1, maxLength: 6 })
    .map((parts) => parts.join(""))
    .filter((text) => !/^\.+$/.test(text))
  const content = fc.oneof(
    textOf(["\n", "\r\n", "-- a", "++ b", "@@ -1 +1 @@", "diff --git a b", "\\"]),
    fc.constant("\0binary")
  )
  const file = fc.record({
    folder: fc.constantFrom("", "a/x/", "b/x/"),
    name,
    content,
    action: fc.constantFrom("create", "modify", "delete", "rename")
  })
  fc.assert(
    fc.property(
      fc.uniqueArray(file, { selector: ({ name }) => name, minLength: 4, maxLength: 12 }),
      fc.boolean(),
      (generated, quotes) => {
        const files = generated
          .map((each) => ({ ...each, path: each.folder + each.name }))
          .filter(({ path }) => !["a", "b"].includes(path))
        const root = commitAll(
          project(
            Object.fromEntries(
              files.filter(({ action }) => action !== "create").map(({ path, content }) => [path, content])
            )
          )
        )
        const expected = files.flatMap(({ path, content, action }) => {
          if (action === "create" || action === "modify")
            write(root, { [path]: action === "create" ? content : `${content}\nmore` })
          if (action === "delete") rmSync(join(root, path))
          if (action === "rename") renameSync(join(root, path), join(root, `${path}~`))
          return action === "rename"
            ? [`staged-delete ${path}`, `staged-write ${path}~`]
            : [`staged-${action === "delete" ? "delete" : "write"} ${path}`]
        })
        git(root, "add", "--all")
        const { toolCalls: calls } = readDiff(git(root, "-c", `core.quotePath=${quotes}`, "diff", "--cached", "-M"))
        expect(calls.map(({ name, args }) => `${name} ${args.file_path}`).sort()).toEqual(expected.sort())
      }
    ),
    { seed, numRuns: 40 }
  )
})

it("JSON keeps its values and the written order of its keys", () => {
  const key = fc.oneof(fc.nat(20).map(String), textOf(['"', "\\", "1", ":"]))
  fc.assert(
    fc.property(fc.uniqueArray(fc.tuple(key, key), { selector: ([name]) => name }), (entries) => {
      const text = `[{${entries.map((entry) => entry.map((part) => JSON.stringify(part)).join(":"))}}]`
      expect(JSON.stringify(parseExactJson(text))).toBe(text)
    }),
    { seed, numRuns: 500 }
  )
})

it("JSON keeps the order of integer keys that are spelled with escapes", () => {
  expect(Object.keys(parseExactJson('{"b": 0, "\\u0031": 0}'))).toEqual(["b", "1"])
})

it("no key of a JSON object replaces another", () => {
  const text = JSON.stringify({ 1: 0, command: "first", "\0integer key:command": "second" })
  expect(JSON.stringify(parseExactJson(text))).toBe(text)
})

it("a path is relativised as Node would, and a long one does not hang", () => {
  const path = fc.array(fc.constantFrom("/", "/", ".", "..", "r", "s", "/r/s/"), { maxLength: 9 })
  fc.assert(
    fc.property(fc.constantFrom("/", "/r", "/r/s"), path, (root, parts) => {
      const text = parts.join("")
      const byNode = text.startsWith("/") ? posix.relative(root, text) : posix.normalize(text)
      expect(relativise(root, text)).toBe(["", ".", ".."].includes(byNode.split("/")[0]) ? undefined : byNode)
    }),
    { seed, numRuns: 5000 }
  )
  const deep = "a/".repeat(500_000)
  expect(unlessHanging(() => relativise("/r", `${deep}${"b/../".repeat(500_000)}`)) === deep).toBe(true)
})
