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

it("waits for the rest of its input on a pipe that does not block", async () => {
  const input = JSON.stringify(inputOf(create("vault/a")))
  // Opening the stream makes the pipe non-blocking.
  const preload = "data:text/javascript,process.stdin;console.log()"
  const args = ["--import", preload, bin("pdks-embedded"), "covenant", "check", "--enforce", "block"]
  const child = execa(process.execPath, args, { cwd: vaultProject(), reject: false })
  child.stdin.write(input.slice(0, 10))
  child.stdout.once("data", () => setTimeout(() => child.stdin.end(input.slice(10)), 300))
  expect(await child).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("protected path vault/a") })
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

const redirected = (redirection: string, args: string, input = "") =>
  execa("sh", ["-c", `exec "$0" covenant check ${args} ${redirection}`, bin("pdks-embedded")], {
    cwd: vaultProject(),
    input,
    reject: false
  })

it("does not take a folder on stdin for an empty diff", async () => {
  expect(await redirected("< .", "--diff")).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("folder") })
})

it("keeps its status when stderr cannot be written", async () => {
  const input = JSON.stringify(inputOf(create("vault/a")))
  const runs = ["block", "advise"].map((level) => redirected("2< polydeukes.config.yaml", `--enforce ${level}`, input))
  expect((await Promise.all(runs)).map(({ exitCode }) => exitCode)).toEqual([2, 0])
})
