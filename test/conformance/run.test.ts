import { execa } from "execa"
import { expect, it } from "vitest"
import { create, inputOf } from "../support/calls.js"
import { project } from "../support/project.js"

const agreeing = {
  args: ["--enforce", "block"],
  tree: { "polydeukes.config.yaml": { protectedPaths: ["vault"] } },
  stdin: inputOf(create("@@ROOT@@/vault/a")),
  expect: { exit: 2, stderr: ["@@ROOT@@/vault/a"], rows: [["blocked", "self-mod", "vault"]] }
}

const conformance = (...folders) =>
  execa("tsx", ["test/conformance/run.ts", ...folders.map((files) => project(files))], {
    preferLocal: true,
    reject: false
  })

it("fails a case for each kind of difference, and a folder with no case", async () => {
  const differences = [
    { exit: 0 },
    { stderr: [] },
    { stderr: ["other"] },
    { stderrExcludes: ["vault"] },
    { rows: [] },
    { log: "other" },
    { unknown: 1 }
  ]
  const cases = [{}, ...differences].map((part, i) => [
    `nested/${i}.json`,
    { ...agreeing, expect: { ...agreeing.expect, ...part } }
  ])
  expect(await conformance(Object.fromEntries(cases))).toMatchObject({
    exitCode: 1,
    stdout: expect.stringMatching(/1 passed, 7 failed$/)
  })
  expect((await conformance({})).exitCode).toBe(2)
})

it("runs several folders, and a case whose log is a folder, or already holds half a line", async () => {
  const seeded = (tree, rows) => ({ ...agreeing, tree: { ...agreeing.tree, ...tree }, expect: { exit: 2, rows } })
  const first = { "folder.json": seeded({ ".polydeukes/roi.log/a": "" }, []) }
  const second = { "half.json": seeded({ ".polydeukes/roi.log": "time\tpassed" }, agreeing.expect.rows) }
  expect((await conformance(first, second)).stdout).toBe("conformance: 2 passed, 0 failed")
})
