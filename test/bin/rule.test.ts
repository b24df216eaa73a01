import { execa } from "execa"
import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { parse } from "yaml"
import * as Rules from "../../src/Rules.js"
import { bin } from "../support/calls.js"
import { project } from "../support/project.js"
import { runCli } from "./runCli.js"

const name = "polydeukes.config.yaml"
const saved = (root: string) => readFileSync(join(root, name), "utf8")

it("writes each kind as Rules builds it, and loses none when they run at once", async () => {
  const root = project({ real: "# mine\nprotectedPaths: []\n" })
  chmodSync(join(root, "real"), 0o640)
  symlinkSync("real", join(root, name))
  const kinds = [
    [["read-only", "a", "*.pem", "--why", "it's so"], Rules.readOnly(["a", "*.pem"], { why: "it's so" })],
    [["append-only", "b", "--advise"], Rules.appendOnly("b", { advise: true })],
    [["no-delete", "c", "--id", "keep"], Rules.noDelete("c", { id: "keep" })],
    [["forbid-text", "--in", "d", "--in", "e", "-rf"], Rules.forbidText({ in: ["d", "e"], pattern: "-rf" })],
    [["requires", "--when", "f", "g", "h"], Rules.requires({ when: "f", oneOf: ["g", "h"] })],
    [["irreversible", "--except", "publish"], Rules.irreversible({ except: ["publish"] })],
    [["forbid-run", "git commit -n"], Rules.forbidRun("git commit -n")],
    [["secret", "i", "--except", "i/j"], Rules.secret("i", { except: "i/j" })],
    [["forbid-command", "--", "--force"], Rules.forbidCommand("--force")]
  ] as const
  const results = await Promise.all(kinds.map(([words]) => runCli(root, "rule", "add", ...words)))
  expect(results).toEqual(kinds.map(([, { id }]) => [0, expect.stringContaining(`Added ${id} to ${name}`)]))
  expect(results[0]![1]).toContain("'*.pem' applies in every folder")

  const { disciplines, sessionDisciplines, adapters } = parse(saved(root))
  expect(new Set([...disciplines, ...sessionDisciplines, ...adapters.effect.rules])).toEqual(
    new Set(kinds.map(([, rule]) => rule))
  )
  expect(saved(root)).toMatch(/^# mine\n/)
  expect([lstatSync(join(root, name)).isSymbolicLink(), statSync(join(root, name)).mode & 0o777]).toEqual([true, 0o640])
  expect(readdirSync(root).sort()).toEqual([name, "real"])
})

it("--print gives a config layer, and needs and writes no file", async () => {
  const root = project()
  const [status, output] = await runCli(root, "rule", "add", "forbid-command", "sudo", "--print")
  expect([status, parse(output), readdirSync(root)]).toEqual([
    0,
    { sessionDisciplines: [Rules.forbidCommand("sudo")] },
    []
  ])
})

it("says that the slashes of a pattern are text", async () => {
  const root = project({ [name]: "{}" })
  const [, output] = await runCli(root, "rule", "add", "forbid-text", "--in", "src/**", "/todo/i")
  expect(output).toContain("'(?i:todo)' would match without them")
})

it("names the one action that it has", async () => {
  expect(await runCli(project(), "rule", "list")).toEqual([3, expect.stringContaining("there is no 'rule list'")])
})

it.each([
  [[], "the kinds are read-only, append-only"],
  [["readonly", "a"], "read-only, append-only"],
  [["forbid-text", "a"], "needs --in"],
  [["read-only", "a", "--when", "b"], "takes no --when"],
  [["forbid-command", "git", "push"], "in quotes"],
  [["read-only", "a", "--id", "taken"], "already has a rule with the id 'taken'"],
  [["read-only", "a", "--except", "b"], "takes no --except"],
  [["irreversible", "--except", "push"], "none of git-force-push"],
  [["irreversible", "publish"], "takes no 'publish'"],
  [["forbid-run", "a | b"], "plain words of one command"],
  [["secret", "../a"], "inside the root"],
  [["read-only", "ROOT/a"], "relative to the root"]
])("%j changes nothing", async (words, cause) => {
  const config = "disciplines: [{ id: taken, why: later, draft: true }]\n"
  const root = project({ [name]: config })
  const result = await runCli(root, "rule", "add", ...words.map((word) => word.replace("ROOT", root)))
  expect([result, saved(root), readdirSync(root)]).toEqual([[3, expect.stringContaining(cause)], config, [name]])
})

it("a write that fails leaves the config as it was", async () => {
  const config = `# ${"long ".repeat(400)}\n{}\n`
  const root = project({ [name]: config })
  const script = 'ulimit -f 1; exec "$0" "$1" rule add read-only a'
  const ran = await execa("sh", ["-c", script, process.execPath, bin("pdks-effect")], { cwd: root, reject: false })
  expect(ran).toMatchObject({ exitCode: 3, stderr: expect.stringContaining("cannot write") })
  expect([saved(root), readdirSync(root)]).toEqual([config, [name]])
})
