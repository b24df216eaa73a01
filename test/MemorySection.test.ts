import { Effect } from "effect"
import { existsSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { describe, expect, it } from "vitest"
import * as Embedded from "../src/Embedded.js"
import { type Found, memorySearch } from "../src/index.js"
import * as MemorySection from "../src/MemorySection.js"
import { type Files, project } from "./support/project.js"

const notes = (files: Files, memory: object = {}) =>
  project({ "polydeukes.config.json": { memory: { include: ["docs/**/*.md"], ...memory } }, ...files })

const read = (root: string, id: string, more: object = {}) =>
  Effect.runPromise(Effect.merge(MemorySection.read({ root, id, ...more })))

const guide = "---\ntitle: Café\n---\n\nintro\n\n## One\n\nfirst\n```\n## fenced\n```\n\n## Empty\n## One\nsecond\n"

describe.each([
  ["clean", guide],
  ["CRLF and a BOM", `\ufeff${guide.replaceAll("\n", "\r\n")}`],
  ["no final line end", guide.trimEnd()]
])("a file saved %s", (_, saved) => {
  const root = notes({ "docs/my guide.md": saved })

  it.each([
    ["#", "", 5, 5],
    ["#one", "One", 7, 12],
    ["#empty", "Empty", 14, 14],
    ["#one-1", "One", 15, 16],
    ["", "", 5, 16]
  ])("gives %j with its lines", async (anchor, sectionTitle, startLine, endLine) => {
    const id = `docs/my guide${anchor}`
    const text = guide
      .split("\n")
      .slice(startLine - 1, endLine)
      .join("\n")
    const path = "docs/my guide.md"
    expect(await read(root, id)).toEqual({ id, path, docTitle: "Café", sectionTitle, startLine, endLine, text })
    expect(existsSync(join(root, ".polydeukes"))).toBe(false)
  })
})

it("reads every id that a search returns", async () => {
  const root = notes(
    {
      "docs/c.md": "## A {#x#y}\nkiwi 1\n## !!!\nkiwi 2",
      "docs/c#.md": "kiwi 3\n## 한글 Ünï\nkiwi 4",
      "docs/a..b/c.md.md": "## B {#../up}\nkiwi 5",
      ".notes/n.md": "kiwi 6"
    },
    { include: ["docs/**/*.md", ".notes/*.md"] }
  )
  const { hits } = (await Effect.runPromise(
    Effect.provide(memorySearch({ root, query: "kiwi" }), Embedded.layer)
  )) as Found
  const sections = await Promise.all(hits.map(({ id }) => read(root, id)))
  expect(
    sections
      .map((section) => ("text" in section ? section.text.at(-1) : section))
      .sort()
      .join("")
  ).toBe("123456")
})

describe("only included documents are read", () => {
  const outside = project({ "secret.md": "secret" })
  const root = notes(
    {
      "docs/a.md": "## One\ntext",
      "docs/drafts/b.md": "secret",
      "docs/.hidden.md": "secret",
      "docs/plain.txt": "secret",
      "private.md": "secret"
    },
    { include: ["docs/**/*", "linked/*.md", "../*/*.md"], exclude: ["docs/drafts"] }
  )
  symlinkSync(join(outside, "secret.md"), join(root, "docs/link.md"))
  symlinkSync(outside, join(root, "docs/out"))
  symlinkSync(outside, join(root, "linked"))

  it.each([
    "docs/drafts/b#",
    "docs/.hidden#",
    "docs/plain.txt",
    "private#",
    "docs/../private#",
    "docs/link#",
    "docs/out/secret#",
    "linked/secret#",
    `${outside}/secret#`,
    "docs/a\0",
    ""
  ])("%j is not found", async (id) => {
    expect(await read(root, id)).toMatchObject({ _tag: "Unavailable", kind: "NotFound" })
  })

  it("a wrong anchor is answered with the right ones", async () => {
    expect(await read(root, "docs/a#two")).toMatchObject({ reason: expect.stringContaining("docs/a#one") })
  })
})

it.each([
  ["no memory block", () => read(project({ "polydeukes.config.yaml": "{}" }), "a#"), "Status"],
  ["no root", () => read(join(project(), "gone"), "a#"), "Spawn"],
  ["a misspelt option", () => read(notes({}), "a#", { timeoutMs: 5 }), "InvalidInput"],
  ["a deadline that has passed", () => read(notes({}), "a#", { timeout: 0 }), "Timeout"]
])("%s is Unavailable", async (_, attempt, kind) => {
  expect(await attempt()).toMatchObject({ _tag: "Unavailable", kind })
})

it("answers a file's path with that file's ids", async () => {
  expect(await read(notes({ "docs/a.md": "## One\ntext" }), "docs/a.md#one")).toMatchObject({
    kind: "NotFound",
    reason: expect.stringContaining("ids are docs/a, docs/a#one")
  })
})
