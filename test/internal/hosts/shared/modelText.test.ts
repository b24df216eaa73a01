import { expect, it } from "@effect/vitest"
import { advisoryText, capped, refusalText } from "../../../../src/internal/hosts/shared/modelText.js"
import { searchText } from "../../../../src/internal/hosts/shared/memoryTools.js"
import { Blocked, Empty, Found, Unjudged } from "../../../../src/Verdict.js"

it("cuts only a long text, and says by how much", () => {
  expect(capped("a".repeat(4000))).toBe("a".repeat(4000))
  expect(capped("a".repeat(4500))).toBe(`${"a".repeat(4000)}\n[cut: 500 more characters]`)
})

it("never splits a surrogate pair", () => {
  for (const start of ["", "a"]) expect(capped(start + "😀".repeat(3000)).isWellFormed()).toBe(true)
})

it("tells the two refusals apart, and that nothing ran, however long the reason", () => {
  const reason = "why ".repeat(50_000)
  const texts = [new Blocked({ reason }), new Unjudged({ kind: "Timeout", reason })].map((each) => refusalText(each))
  expect(texts[0]).toMatch(/^Blocked: .*did not run.*\nwhy /)
  expect(texts[1]).toMatch(/^Unjudged \(Timeout\): .*did not run.*\nwhy /)
  for (const text of [...texts, advisoryText({ advisories: reason, findings: [] })])
    expect(text.length).toBeLessThan(4200)
})

it("lists hits with what a reader must weigh", () => {
  const hit = { id: "a#b", docTitle: "A", sectionTitle: "B", status: "stable", trust: "unverified", stale: true }
  const found = new Found({ hits: [{ ...hit, conceptId: "a", matchPath: "and", supersededBy: ["c"] }] })
  expect(searchText(found)).toContain("- a#b: A > B (stable; unverified; stale; superseded by c)")
  expect(searchText(new Empty())).toContain("nothing")
})
