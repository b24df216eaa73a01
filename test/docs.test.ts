// Runs the recipes exactly as the docs print them.
import { describe, expect, it } from "@effect/vitest"
import { execa } from "execa"
import { chmodSync, existsSync, readFileSync } from "node:fs"
import { dirname, join, resolve } from "node:path"
import { blocksOf, pages, readmePaths } from "./docs/pages.js"
import { bin } from "./support/calls.js"
import { commitAll, git, linked, project, vaultProject, write } from "./support/project.js"

/** Stands in for `npm install`, which test:package runs. */
const withPackage = (root: string) =>
  linked(root, {
    "node_modules/.bin/pdks-effect": bin("pdks-effect"),
    "node_modules/.bin/tsx": resolve("node_modules/.bin/tsx"),
    "node_modules/polydeukes-effect": resolve("."),
    "node_modules/effect": resolve("node_modules/effect"),
    "node_modules/@effect": resolve("node_modules/@effect")
  })

// What npm has to say about its own settings is no part of a command's output.
const env = { npm_config_loglevel: "error" }
const sh = (cwd: string, script: string) => execa("sh", ["-ec", script], { cwd, env, all: true, reject: false })

describe("the README's path", () => {
  const { setUpAgent, tryExec, program, runProgram } = readmePaths()
  const follow = async (script: string) => {
    const files = { "package.json": {}, "package-lock.json": {}, "guard.mts": program, ".gitignore": "*.tgz" }
    const root = commitAll(project({ ...files, "polydeukes-effect-0.1.0.tgz": "" }))
    git(root, "config", "user.name", "test")
    git(root, "config", "user.email", "test@example.invalid")
    const result = await sh(withPackage(root), script.replace(/^npm install .*\n/, ""))
    expect(result).toMatchObject({ exitCode: 0 })
    expect(git(root, "ls-files")).toContain("polydeukes-effect-0.1.0.tgz")
    return { root, stdout: result.stdout }
  }

  it.each([
    ["Claude Code", setUpAgent],
    ["Codex", setUpAgent.replace(".claude/settings.json", ".codex/hooks.json").replace("claude", "codex")]
  ])("for %s commits the hooks, and has a command undone", async (name, script) => {
    const { root } = await follow(script)
    expect(await sh(root, tryExec)).toMatchObject({ exitCode: 2, all: expect.stringContaining("Undone: removed") })
    expect(git(root, "status", "--porcelain")).toBe("")
    expect((await sh(root, "npx pdks-effect doctor")).stdout).toMatch(new RegExp(`${name}.* installed`))
  })

  it("for Effect allows one write and refuses the other", async () => {
    const { root, stdout } = await follow(runProgram)
    expect(stdout).toContain(".github/workflows/agent.yml: this path is read-only")
    expect(["hello.txt", ".github"].map((name) => existsSync(join(root, name)))).toEqual([true, false])
  })
})

describe("the printed output is real", () => {
  const stepId = /\b[\da-f]{8}\b/g
  const withoutIdsAndTimes = (text: string) =>
    text.replace(stepId, "ID").replace(/\d{4}-\d\d-\d\d[ T][\d:.]+Z?/g, "TIME")

  /** The project that the pages show, with a person's uncommitted edit in it. */
  const shop = async () => {
    const root = project({
      ".gitignore": "node_modules\n.polydeukes\n",
      "NOTES.md": "# Notes\n",
      "migrations/001.sql": "create table users (id integer);\n",
      "src/db.ts": 'export const table = "users"\n'
    })
    await sh(withPackage(root), "npx pdks-effect init && npx pdks-effect rule add append-only migrations")
    write(commitAll(root), { "NOTES.md": "An idea.\n" })
    return root
  }

  const commandsOf = (page: string) =>
    blocksOf(page, "console")
      .flatMap((block) => block.split(/^\$ /m).slice(1))
      .map((text) => ({ command: text.split("\n")[0], printed: text.slice(text.indexOf("\n") + 1).trimEnd() }))

  /** An id in a command stands for the real one that was shown in its place earlier. */
  const play = async (root: string, commands: ReturnType<typeof commandsOf>) => {
    expect(commands).not.toEqual([])
    const realIds = new Map<string, string>()
    for (const { command, printed } of commands) {
      const { all } = await sh(
        root,
        command.replace(stepId, (id) => realIds.get(id))
      )
      expect(withoutIdsAndTimes(all)).toBe(withoutIdsAndTimes(printed))
      printed.match(stepId)?.forEach((id, index) => realIds.set(id, all.match(stepId)[index]))
    }
  }

  it("in the README", async () => play(await shop(), commandsOf("README")))

  it("on the history, after the README's first two commands", async () =>
    play(await shop(), [...commandsOf("README").slice(0, 2), ...commandsOf("history")]))

  it("on the command line", async () => {
    const root = await shop()
    write(root, { "migrations/001.sql": "drop table users;\n" })
    await play(root, commandsOf("cli"))
  })

  it("on Claude Code, for the person and for the model", async () => {
    const cwd = await shop()
    await play(cwd, commandsOf("claude-code-and-codex"))

    const call = { session_id: "1", cwd, tool_use_id: "1", tool_name: "Bash", tool_input: { command: "sh rename.sh" } }
    const hook = (hook_event_name: string) =>
      execa(bin("pdks-effect"), ["hook", "claude", "--root", cwd], {
        input: JSON.stringify({ ...call, hook_event_name })
      })
    await hook("PreToolUse")
    write(cwd, { "migrations/001.sql": "changed\n", "src/db.ts": "changed\n" })
    const { reason } = JSON.parse((await hook("PostToolUse")).stdout)
    expect(withoutIdsAndTimes(`${reason}\n`)).toBe(withoutIdsAndTimes(blocksOf("claude-code-and-codex", "text")[0]))
  })
})

describe("the recipes", () => {
  const [preCommit, ci] = blocksOf("cli", "sh")
  const installed = () =>
    withPackage(commitAll(vaultProject({ "package.json": {}, ".gitignore": "node_modules\n.polydeukes\n" })))

  it("the tool call to try is judged", async () => {
    const input = blocksOf("api", "json")[0]
    const result = await execa(bin("pdks-effect"), ["check", "-"], { cwd: vaultProject(), input, reject: false })
    expect(result).toMatchObject({
      exitCode: 2,
      stdout: expect.stringContaining("the command names the protected path")
    })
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

it("every link leads to a file and a heading, and every page has a link to it", () => {
  const anchorsOf = (page: string) =>
    [...readFileSync(page, "utf8").matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-")
    )
  const links = pages.flatMap((page) =>
    [...readFileSync(page, "utf8").matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].map(([, path, anchor]) => ({
      page,
      target: path === "" ? page : join(dirname(page), path),
      anchor
    }))
  )
  const broken = links.filter(
    ({ target, anchor }) => !existsSync(target) || (anchor !== "" && !anchorsOf(target).includes(anchor))
  )
  expect(broken).toEqual([])
  const linkedFromReadme = links.filter(({ page }) => page === "README.md").map(({ target }) => target)
  expect(pages.filter((page) => page !== "README.md" && !linkedFromReadme.includes(page))).toEqual([])
})

it("every file that the architecture names exists", () => {
  const paths = [...readFileSync("docs/architecture.md", "utf8").matchAll(/`(\w+\/[\w./]*)`/g)].map(([, path]) => path)
  expect(paths).not.toEqual([])
  expect(paths.filter((path) => !existsSync(path) && !existsSync(`src/internal/${path}`))).toEqual([])
})
