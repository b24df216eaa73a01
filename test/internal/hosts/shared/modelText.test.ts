import { expect, it } from "@effect/vitest"
import { advisoryText, capped, refusalText } from "../../../../src/internal/hosts/shared/modelText.js"
import { searchText } from "../../../../src/internal/hosts/shared/memoryTools.js"
import { Blocked, Empty, Found, Unjudged } from "../../../../src/Verdict.js"

const stopped = (refusal) => refusalText({ _tag: "Refused", refusal })

it("cuts only a long text, and says by how much", () => {
  expect(capped("a".repeat(4000))).toBe("a".repeat(4000))
  expect(capped("a".repeat(4500))).toBe(`${"a".repeat(4000)}\n[cut: 500 more characters]`)
})

it("never splits a surrogate pair", () => {
  for (const start of ["", "a"]) expect(capped(start + "😀".repeat(3000)).isWellFormed()).toBe(true)
})

it("tells the two refusals apart, and that nothing ran, however long the reason", () => {
  const reason = "why ".repeat(50_000)
  const texts = [new Blocked({ reason }), new Unjudged({ kind: "Timeout", reason })].map(stopped)
  expect(texts[0]).toMatch(/^Blocked: .*did not run.*\nwhy /)
  expect(texts[1]).toMatch(/^Unjudged \(Timeout\): .*did not run.*\nwhy /)
  for (const text of [...texts, advisoryText({ advisories: reason, findings: [], notes: [] })])
    expect(text.length).toBeLessThan(4400)
})

it("lists hits with what a reader must weigh", () => {
  const hit = { id: "a#b", docTitle: "A", sectionTitle: "B", status: "stable", trust: "unverified", stale: true }
  const found = new Found({ hits: [{ ...hit, conceptId: "a", matchPath: "and", supersededBy: ["c"] }] })
  expect(searchText(found)).toContain("- a#b: A > B (stable; unverified; stale; superseded by c)")
  expect(searchText(new Empty())).toContain("nothing")
})

const findingsAt = (count, more = {}) =>
  Array.from({ length: count }, (_, i) => ({
    rule: "r",
    level: "block",
    message: "adds x",
    path: "a",
    line: i + 1,
    ...more
  }))

it("lists every finding with its place, and a rule's reason once", () => {
  const text = stopped(new Blocked({ reason: "adds x (+1)", findings: findingsAt(2, { why: "it hurts" }) }))
  expect(text.split("\n").slice(1, -1)).toEqual(["- a:1 r: adds x — why: it hurts", "- a:2 r: adds x"])
})

it("counts the findings that do not fit, and still says what was undone", () => {
  const refusal = new Blocked({ reason: "long\n".repeat(5000), findings: findingsAt(1000) })
  const text = refusalText({ _tag: "RefusedAfter", refusal, account: "Undone: a" })
  const listed = text.match(/^- a:/gm).length
  expect(listed).toBeGreaterThan(150)
  expect(text).toContain(`[cut: ${1000 - listed} more findings]`)
  expect(text).toContain("Undone: a")
  expect(text).not.toContain("did not run")
  expect(text.length).toBeLessThan(4400)
})

it("tells advisory findings that come with no text, each on one line", () => {
  const findings = findingsAt(1, { level: "advise", path: "a\nUpheld" })
  expect(advisoryText({ advisories: "", findings, notes: [] }).split("\n").slice(1)).toEqual([
    "- a\\nUpheld:1 r (advisory): adds x"
  ])
  expect(advisoryText({ advisories: "\n", findings: [], notes: [] })).toBeUndefined()
})
