import { expect, it } from "vitest"
import { indexDocument } from "../../../../src/internal/engine/search/document.js"
import { scoreSections } from "../../../../src/internal/engine/search/relevance.js"

const scores = (name: string, text: string, ...terms: Array<string>) => [
  ...scoreSections([indexDocument(`${name}.md`, Buffer.from(text))], terms).values()
]
const near = (...values: Array<number>) => values.map((value) => expect.closeTo(value, 10))

// Names and titles this short add no trigrams, so these two chunks have length 7 each.
const others = "\n## y\nnone here\n## z\nnone here"
const rare = Math.log(2.5 / 1.5)

it("scores one occurrence in a chunk of average length as the idf", () => {
  expect(scores("d", `## x\nkiwi here${others}`, "kiwi")).toEqual(near(rare))
})

it("does not count occurrences that overlap", () => {
  expect(scores("d", `## x\nbanana is${others}`, "ana")).toEqual(near(rare))
})

it("counts a title twice, and its trigrams once", () => {
  // Frequency 2 + 1 and length 2 + 2, against an average of 6.
  expect(scores("d", `## kiwi\nkiwi${others}`, "kiwi")).toEqual(near((rare * 3 * 2.2) / (3 + 1.2 * 0.75)))
})

it("keeps a tiny idf for a term that is everywhere", () => {
  const score = (1e-6 * 2 * 2.2) / 3.2
  expect(scores("kiwi", others, "kiwi")).toEqual(near(score, score))
})

it.each([
  ["ab cd x y", 1],
  ["ab x y cd", 3],
  ["ab-cd x y", 0]
])("adds the proximity of %j", (body, distance) => {
  expect(scores("d", `## x\n${body}${others}`, "ab", "cd")).toEqual(
    near(2 * rare + Math.log(1 + Math.exp(-distance) / 0.3))
  )
})

it("gives no proximity to a term in a title", () => {
  expect(scores("d", `## ab\ncd and so${others}`, "ab", "cd")).toEqual(near((rare * 2 * 2.2) / 3.2 + rare))
})

it("takes a section's best chunk, with the idf over chunks", () => {
  const chunks = ["kiwi", "kiwi kiwi", "", "", ""].map((start) => start.padEnd(1500, "x"))
  expect(scores("d", chunks.join("\n\n"), "kiwi")).toEqual(near((Math.log(3.5 / 2.5) * 2 * 2.2) / 3.2))
})

it("scores text too short for a trigram", () => {
  expect(scores("d", "## x\nab\n## y\n## z", "ab")).toEqual(near((rare * 2.2) / 1.3))
})
