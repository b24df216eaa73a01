import { execa } from "execa"
import { expect, it } from "vitest"
import { bin, create, forbid, inputOf } from "../support/calls.js"
import { project, vaultProject } from "../support/project.js"

const pdks = async (cwd: string, args: string, options = {}) => {
  const { exitCode, stderr, stdout } = await execa(bin("pdks-embedded"), args.split(" "), {
    cwd,
    reject: false,
    ...options
  })
  return [exitCode, stdout, stderr]
}

it("gives a usage error without waiting for stdin", async () => {
  for (const args of ["covenant", "covenant check --help", "explain"]) {
    expect(await pdks(vaultProject(), args)).toEqual([2, "", expect.stringMatching(/^usage: pdks covenant check/)])
  }
})

it("advises by default, and reads an input with a BOM", async () => {
  const input = `\uFEFF${JSON.stringify(inputOf(create("vault/a")))}`
  expect(await pdks(vaultProject(), "covenant check", { input })).toEqual([
    0,
    "",
    expect.stringContaining("not blocked")
  ])
})

it("compiles inline modifiers from the bundle", async () => {
  const root = project({ "polydeukes.config.json": { disciplines: [forbid("(?i:TEXT)")] } })
  const input = JSON.stringify(inputOf(create("a")))
  expect(await pdks(root, "covenant check --enforce block", { input })).toEqual([
    2,
    "",
    expect.stringContaining("found text")
  ])
})

it("refuses endless input", async () => {
  expect(await pdks(vaultProject(), "covenant check", { inputFile: "/dev/zero" })).toEqual([
    3,
    "",
    expect.stringContaining("64 MiB")
  ])
})
