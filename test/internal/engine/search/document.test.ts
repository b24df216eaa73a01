import { describe, expect, it } from "vitest"
import { cutIntoChunks } from "../../../../src/internal/engine/search/chunks.js"
import { indexDocument } from "../../../../src/internal/engine/search/document.js"

const parse = (text: string) => indexDocument("notes/a.md", Buffer.from(text))
const outline = (text: string) => parse(text).sections.map(({ id, title, body }) => [id.slice(7), title, body])
const withFields = (yaml: string) => parse(`---\n${yaml}\n---\ntext`)

describe("text", () => {
  const clean = "---\ntitle: Café\n---\nintro\n## One\nbody\n"

  it.each([`\ufeff${clean}`, clean.replaceAll("\n", "\r\n"), clean.replaceAll("\n", "\r")])(
    "reads %j as clean",
    (text) => {
      expect(parse(text)).toEqual(parse(clean))
      expect(parse(text).title).toBe("Café")
    }
  )

  it("replaces invalid UTF-8", () => {
    expect(indexDocument("a.md", Uint8Array.of(0x61, 0xff)).sections[0]?.body).toBe("a\ufffd")
  })
})

describe("front matter", () => {
  it.each(["---\n---\nx", "---\na: [\n---\nx", "---\n- a\n---\nx", "---\n&a [*a]\n---\nx"])(
    "is cut from %j",
    (text) => {
      expect(parse(text)).toMatchObject({ status: "stable", sections: [{ body: "x" }] })
    }
  )

  it("is cut even when it nests too deeply to parse", () => {
    expect(withFields(`a:\n${"- ".repeat(20_000)}x\nb: 1`).sections).toMatchObject([{ body: "text" }])
  })

  it.each([
    "--- \nstatus: deprecated\n---\n",
    "---\t\r\nstatus: deprecated \r\n---  \r\nx",
    "\uFEFF---\nstatus: deprecated\n---"
  ])("is read from %j as from a clean file", (text) => expect(parse(text).status).toBe("deprecated"))

  it.each(["---\na: 1\n", "\n---\na: 1\n---\n"])("is absent from %j", (text) => {
    expect(outline(text)).toEqual([["#", "", text]])
  })

  it.each([
    ["---\ntitle: Given\n---\n# Heading", "Given"],
    ["---\ntitle: ' '\n---\n#\n```\n# Code\n```\n# First {#x}\n# Second", "First"],
    ["---\ntitle: 5\n---\n#tag", "notes/a"]
  ])("titles %j", (text, title) => expect(parse(text).title).toBe(title))

  it("keeps any string as the status", () => {
    expect(["status: ''", "status: odd", "status: 1"].map((yaml) => withFields(yaml).status)).toEqual([
      "",
      "odd",
      "stable"
    ])
  })

  it.each([
    ["{ by: 'human:ana' }", "human-reviewed"],
    ["[{ by: ci }, { by: 'human:ana' }]", "human-reviewed"],
    ["{ by: 'Human:ana' }", "machine-verified"],
    ["[{ by: ' ' }, { by: 1 }, 'human:ana', null]", "unverified"]
  ])("trusts %s as %s", (verified, trust) => expect(withFields(`verified: ${verified}`).trust).toBe(trust))

  it.each([
    ["2028-02-29", Date.UTC(2028, 1, 29)],
    ["2030-01-02T03:04", Date.UTC(2030, 0, 2, 3, 4)],
    ["2030-01-02T03:04:05.25Z", Date.UTC(2030, 0, 2, 3, 4, 5, 250)],
    ["2030-01-02T03:04+09:30", Date.UTC(2030, 0, 1, 17, 34)],
    ["2030-01-02-01:00", Date.UTC(2030, 0, 2, 1)],
    ...[
      "2030-02-29",
      "2030-13-01",
      "2030-01-02T24:00",
      "2030-01-02T03:60",
      "2030-01-02 03:04",
      "2030/01/02",
      "2030"
    ].map((text): [string, number] => [text, Infinity])
  ])("reads stale_after: %s", (text, time) => expect(withFields(`stale_after: ${text}`).staleAt).toBe(time))
})

describe("sections", () => {
  it("splits at H2 only", () => {
    expect(outline("# T\n   ## A\n### deep\n    ## code\n##tight\nunder\n--\n##\tB\n##")).toEqual([
      ["#", "", "# T"],
      ["#a", "A", "### deep\n    ## code\n##tight\nunder\n--"],
      ["#b", "B", ""],
      ["#-1", "", ""]
    ])
  })

  it("has no blank preamble", () => {
    expect([outline(""), outline(" \n\n## A")]).toEqual([[], [["#a", "A", ""]]])
  })

  it("closes a fence only with a bare run of its own mark, at least as long", () => {
    const text = "````js\n```\n## 1\n~~~~\n## 2\n```` x\n## 3\n    ````\n## 4\n ````` \n## Out\n~~~\n## 5"
    expect(outline(text).map(([anchor]) => anchor)).toEqual(["#", "#out"])
  })

  it.each([
    ["Déjà vu: 약속 & snake_case-2!", "#déjà-vu-약속--snake_case-2", "Déjà vu: 약속 & snake_case-2!"],
    ["Title {#My.Name}", "#My.Name", "Title"],
    ["Title {#x} ##", "#x", "Title"],
    ["Title ## {#x}", "#x", "Title"],
    ["C#", "#c", "C#"],
    ["{#x} later", "#x-later", "{#x} later"]
  ])("reads the heading %s", (heading, anchor, title) => {
    expect(outline(`## ${heading}`)).toEqual([[anchor, title, ""]])
  })

  it("gives a used anchor the first free suffix", () => {
    const anchors = outline("## A\n## A-2\n## A\n## A\n## B {#a}\n## A-1\n## !").map(([anchor]) => anchor)
    expect(anchors).toEqual(["#a", "#a-2", "#a-1", "#a-3", "#a-4", "#a-1-1", "#-1"])
  })
})

describe("chunks", () => {
  const x = (count: number) => "x".repeat(count)

  it.each([
    ["a blank line", `${x(500)}\n\n${x(500)}\n \n${x(500)}\n${x(900)}`, [1002, 1401]],
    ["a line end", `${x(500)}\n${x(900)} ${x(900)}`, [500, 1801]],
    ["a space", `${x(900)} ${x(900)} ${x(900)}`, [1801, 900]],
    ["a break just past the limit", `${x(999)} ${x(1000)}\n\n${x(5)}`, [2000, 5]],
    ["2,000 characters, not UTF-16 units", `${"😀".repeat(999)} ${"😀".repeat(1000)} ${x(5)}`, [2000, 5]],
    ["the end of a longer run", `a ${x(4500)} b`, [1, 4500, 2]]
  ])("cuts at %s", (_, body, sizes) => {
    expect(cutIntoChunks(body).map((chunk) => [...chunk].length)).toEqual(sizes)
  })
})
