// Runs the recipes exactly as the docs print them.
import { describe, expect, it } from "@effect/vitest"
import { execa } from "execa"
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs"
import { dirname, join, resolve } from "node:path"
import { bin } from "./support/calls.js"
import { commitAll, git, project, vaultProject, write } from "./support/project.js"

const blocksOf = (page: string, language: string) =>
  [
    ...readFileSync(page === "README" ? "README.md" : `docs/${page}.md`, "utf8").matchAll(/^```(\w+)\n(.*?)^```/gms)
  ].flatMap(([, tag, code]) => (tag === language ? code : []))

describe("the recipes", () => {
  const [preCommit, ci] = blocksOf("cli", "sh")
  const installed = () => {
    const root = commitAll(vaultProject({ "package.json": {}, ".gitignore": "node_modules\n.polydeukes\n" }))
    mkdirSync(join(root, "node_modules/.bin"), { recursive: true })
    symlinkSync(bin("pdks-effect"), join(root, "node_modules/.bin/pdks-effect"))
    return root
  }

  it("the README's path adds a rule, refuses a write and a diff, and undoes a command", async () => {
    const lock = '{ "lockfileVersion": 3 }\n'
    const cwd = project({ "package.json": {}, "package-lock.json": lock, "guard.mts": blocksOf("README", "ts")[0] })
    git(cwd, "init")
    git(cwd, "config", "user.name", "test")
    git(cwd, "config", "user.email", "test@example.invalid")
    // In place of `npm install`, which test:package runs.
    mkdirSync(join(cwd, "node_modules/.bin"), { recursive: true })
    symlinkSync(bin("pdks-effect"), join(cwd, "node_modules/.bin/pdks-effect"))
    symlinkSync(resolve("."), join(cwd, "node_modules/polydeukes-effect"))
    for (const name of ["effect", "@effect"])
      symlinkSync(resolve("node_modules", name), join(cwd, "node_modules", name))

    const [addRule, refuse, undo] = blocksOf("README", "sh").slice(2)
    await execa("sh", ["-ec", addRule], { cwd })
    const { stdout } = await execa(resolve("node_modules/.bin/tsx"), ["guard.mts"], { cwd })
    expect(stdout).toContain(".github/workflows/agent.yml: this path is read-only")
    expect((await execa("sh", ["-c", refuse], { cwd })).stdout).toMatch(/^Blocked.*\n\npackage-lock.json  read-only/)
    const undone = await execa("sh", ["-c", undo], { cwd, all: true, reject: false })
    expect([undone.exitCode, undone.all]).toEqual([2, expect.stringContaining(/Undone.*/.exec(undo)[0])])
    expect(readFileSync(join(cwd, "package-lock.json"), "utf8")).toBe(lock)
    expect(["hello.txt", ".github"].map((name) => existsSync(join(cwd, name)))).toEqual([true, false])
  })

  it("the tool call to try is judged", async () => {
    const input = blocksOf("api", "json")[0]
    const result = await execa(bin("pdks-effect"), ["check", "-"], { cwd: vaultProject(), input, reject: false })
    expect(result).toMatchObject({ exitCode: 2, stdout: expect.stringContaining("rm mentions protected path") })
  })

  it("the pipeline is suspended with the printed output, and then resumed", async () => {
    const cwd = installed()
    write(cwd, { "notes.json": blocksOf("pipelines", "json")[0] })
    const { stdout } = await execa("sh", ["-c", blocksOf("pipelines", "sh")[0]], { cwd, preferLocal: true })
    expect(stdout).toMatch(new RegExp(`^${blocksOf("pipelines", "text")[0]}.*status: Succeeded$`, "s"))
  })

  it("the pre-commit hook stops a protected file and no other", () => {
    const root = installed()
    write(root, { ".git/hooks/pre-commit": preCommit, free: "" })
    chmodSync(join(root, ".git/hooks/pre-commit"), 0o755)
    write(commitAll(root), { "vault/a": "" })
    expect(() => commitAll(root)).toThrow("protected path vault/a")
  })

  it("CI judges a branch by its base's rules", async () => {
    const root = installed()
    git(root, "update-ref", "refs/remotes/origin/main", "HEAD")
    write(root, { "polydeukes.config.yaml": "{}", "vault/a": "" })
    const result = await execa("sh", ["-ec", ci], { cwd: commitAll(root), reject: false })
    expect(result).toMatchObject({ exitCode: 2, stdout: expect.stringContaining("protected path vault/a") })
  })
})

it("every link between pages leads somewhere", () => {
  const pages = [
    "README.md",
    ...readdirSync("docs")
      .filter((name) => name.endsWith(".md"))
      .map((name) => `docs/${name}`)
  ]
  const targets = pages.flatMap((page) =>
    [...readFileSync(page, "utf8").matchAll(/\]\((?!https?:)([^)#]+)/g)].map(([, target]) =>
      join(dirname(page), target)
    )
  )
  expect(targets.filter((target) => !existsSync(target))).toEqual([])
  expect(pages.filter((page) => page !== "README.md" && !targets.includes(page))).toEqual([])
})
