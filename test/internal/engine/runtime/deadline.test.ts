import { describe, expect, it } from "vitest"
import { deadlineIn, Expired, spend } from "../../../../src/internal/engine/runtime/deadline.js"
import { patternCost } from "../../../../src/internal/engine/runtime/patternCost.js"
import { create, forbid, inputOf, newFileDiff } from "../../../support/calls.js"
import { project, vaultProject } from "../../../support/project.js"
import { checkIn } from "../support.js"

it("runs short work once, and starts longer work again even if it caught the signal", () => {
  const runs = (steps: number) => {
    let count = 0
    deadlineIn(60_000).metered(() => {
      count++
      try {
        spend(steps)
      } catch {}
    })
    return count
  }
  expect([runs(1000), runs(1e12)]).toEqual([1, 2])
})

it.each([
  [/TODO|FIXME/, 1],
  [/^src\/.*\.ts$/, 1],
  [/^a|b*c/, 2],
  [/^([^/]+\/)*[^/]*$/, 2],
  [/(?:ab)+\s*=/, 3],
  [/[(]a+[)]+b/, 3],
  [/[^,]+/, 1],
  [/(a+)+$/, Infinity],
  [/(?:a|aa)*b/, Infinity],
  [/(a?){30}a{30}/, Infinity],
  [/(.*)\1/, Infinity]
])("the cost of %s grows with the length to the power of %d", (regex, degree) => {
  const { steps } = patternCost(regex)
  expect(steps(1e6) === Infinity ? Infinity : Math.round(Math.log10(steps(1e7) / steps(1e6)))).toBe(degree)
})

describe("the deadline stops", () => {
  const expires = (root: string, subject) =>
    expect(() => checkIn(root, subject, undefined, { deadline: deadlineIn(20) })).toThrow(Expired)

  it.each(["(a+)+$", "a*a*a*a*a*a*a*a*b", `${"a?".repeat(40)}${"a".repeat(40)}b`])("the pattern %s", (re) => {
    const root = project({ "polydeukes.config.yaml": { disciplines: [forbid(re)] } })
    expires(root, { input: inputOf(create("a", `${"a".repeat(200)}!`)) })
  })

  it("the compiling of a config", () => {
    const disciplines = Array.from({ length: 2000 }, (_, i) => forbid("a", `rule-${i}`))
    expires(project({ "polydeukes.config.yaml": { disciplines } }), { input: inputOf() })
  })

  it("the reading of a diff", () => expires(vaultProject(), { diff: `${newFileDiff("a").repeat(200_000)}--- a/cut\n` }))
})
