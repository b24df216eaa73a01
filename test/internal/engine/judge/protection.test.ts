import { expect, it } from "vitest"
import { create, inputOf, newFileDiff, shell } from "../../../support/calls.js"
import { check } from "../support.js"

const [composed, decomposed] = ["donn\u00e9es", "donne\u0301es"]

const verdictsOn = (entry: string, path: string) =>
  [{ input: inputOf(create(path)) }, { input: inputOf(shell(`rm ${path}`)) }, { diff: newFileDiff(path) }].map(
    (subject) => check({ protectedPaths: [entry] }, subject)._tag
  )

it.each([
  [composed, `${decomposed}/a`],
  [decomposed, `${composed}/a`],
  [`${composed}/a`, decomposed],
  ["한글", "한글/a".normalize("NFD")]
])("protects %j however the accents of %j are spelt", (entry, path) => {
  expect(verdictsOn(entry, path)).toEqual(["Blocked", "Blocked", "Blocked"])
})

it("leaves the name without its accent alone", () => {
  expect(verdictsOn(decomposed, "donnees/a")).toEqual(["Upheld", "Upheld", "Upheld"])
})
