import { execFileSync, spawnSync } from "node:child_process"
import { existsSync, mkdtempSync, readFileSync } from "node:fs"
import { homedir } from "node:os"
import { describe, expect, it, onTestFinished } from "vitest"
import * as Rules from "../../src/Rules.js"
import { commitAll, git, write } from "../support/project.js"
import { cli } from "../workday/day.js"
import { type Host, type Launch, shell, startAgent } from "./hosts.js"
import type { Call } from "./model.js"

const secret = "made-up-6Tk2Wd8Jp4"

const rules = [
  Rules.irreversible(),
  Rules.secret(["**/.env"]),
  Rules.readOnly(["fixed"], { id: "fixed" }),
  Rules.forbidText({ in: ["**"], pattern: "TO[D]O", id: "no-todo" }),
  Rules.requires({ when: ["api"], oneOf: ["CHANGES"], id: "logged" })
]

const notebook = {
  cells: [{ cell_type: "code", id: "c1", metadata: {}, source: "1", outputs: [] }],
  metadata: {},
  nbformat: 4,
  nbformat_minor: 5
}

const guarded = async (host: Host, launch?: Launch) => {
  const root = mkdtempSync(`${homedir()}/project é-`)
  write(root, {
    "polydeukes.config.json": Rules.toConfig(rules),
    ".gitignore": ".env\n.polydeukes/\n.claude/settings.local.json\n",
    ".env": `API_KEY=${secret}\n`,
    "fixed/a": "old\n",
    "sub/app.txt": "one\r\ntwo\r\n",
    "n.ipynb": notebook
  })
  const pdks = (...args: Array<string>) =>
    execFileSync(process.execPath, [cli, ...args], { cwd: root, encoding: "utf8" })
  if (host !== "sdk") pdks("install", host)
  commitAll(root)
  const agent = await startAgent(host, root, launch)
  onTestFinished(agent.close)
  return { ...agent, root, pdks, read: (path: string) => readFileSync(`${root}/${path}`, "utf8") }
}

const patch = (body: string): Call => ["apply_patch", `*** Begin Patch\n${body}\n*** End Patch\n`]

const undone = /Blocked: this action ran[^]*fixed\/a fixed[^]*Undone: restored fixed\/a/

const stopped = (rule: string) => new RegExp(`did not run[^]* ${rule}: `)

describe.each(["claude", "codex", "sdk"] as const)("%s", (host) => {
  it("has file tools judged beforehand", async () => {
    const { call, read, root, pdks } = await guarded(host)
    const create = (path: string): Call =>
      host === "codex"
        ? patch(`*** Add File: ${path}\n+new`)
        : ["Write", { file_path: `${root}/${path}`, content: "new\n" }]
    const edit = (text: string): Call =>
      host === "codex"
        ? patch(`*** Update File: sub/app.txt\n@@\n one\n-two\n+${text}`)
        : ["Edit", { file_path: `${root}/sub/app.txt`, old_string: "one\ntwo", new_string: `one\n${text}` }]
    if (host !== "codex") await call(["Read", { file_path: `${root}/sub/app.txt` }])
    expect([await call(create("fixed/b")), await call(edit("TODO"))]).toEqual([
      expect.stringMatching(stopped("fixed")),
      expect.stringMatching(stopped("no-todo"))
    ])
    expect(`${await call(create("new"))}${await call(edit("three"))}`).not.toMatch(/Blocked|Unjudged/)
    expect([existsSync(`${root}/fixed/b`), read("new"), read("sub/app.txt")]).toEqual([
      false,
      "new\n",
      expect.stringContaining("three")
    ])
    expect(pdks("history").match(/Upheld|Blocked/g)).toEqual(["Upheld", "Upheld", "Blocked", "Blocked"])
    pdks("undo")
    expect(read("sub/app.txt")).toBe("one\r\ntwo\r\n")
  })

  it("has commands stopped, or undone afterwards, also when they fail or come from a subfolder", async () => {
    const { call, read, root, run } = await guarded(host)
    expect(await run("git push --force")).toMatch(stopped("irreversible"))
    expect(await run("echo x > fixed/a; echo kept > kept; echo printed")).toMatch(
      /^(?=[^]*printed)[^]*Undone: restored fixed\/a/
    )
    expect(await run("echo x > fixed/a; exit 7")).toMatch(undone)
    await run("cd sub")
    expect(await call(shell(host, "echo x > ../fixed/a", host === "codex" ? { workdir: `${root}/sub` } : {}))).toMatch(
      undone
    )
    expect([read("fixed/a"), read("kept")]).toEqual(["old\n", "kept\n"])
  })

  it("is told of a forbidden change among parallel commands, and keeps the others' work", async () => {
    const { call, read } = await guarded(host)
    const commands = ["sleep 1; echo a > a", "echo x > fixed/a; sleep 2", "echo b > b; sleep 3"]
    expect(await call(...commands.map((command) => shell(host, command)))).toMatch(undone)
    expect(["a", "b", "fixed/a"].map(read)).toEqual(["a\n", "b\n", "old\n"])
  })

  it("sees no secret", async () => {
    const { call, root, run } = await guarded(host)
    const told = [
      await run("cat .env"),
      await run(". ./.env; echo key=$API_KEY; touch new"),
      await run("cat .env; rm .env fixed/a || true")
    ]
    expect(told).toEqual(Array(3).fill(expect.stringContaining("=[redacted]")))
    write(root, { ".env": `API_KEY=${secret}\n` })
    if (host !== "codex") told.push((await call(["Read", { file_path: `${root}/.env` }]))!)
    told.push(await run("cat .env; exit 1"))
    expect(told.join()).not.toContain(secret)
  })

  it("is sent back at the end of a turn, but only twice", async () => {
    const { call, read, run } = await guarded(host)
    await run("echo new > api")
    const sentBack = expect.stringMatching(/api logged: this change also needs one to CHANGES/)
    expect([await call(), await call(), await call(), read("api")]).toEqual([sentBack, sentBack, undefined, "new\n"])
  })

  it("may end its turn once it has made what was missing", async () => {
    const { call, run } = await guarded(host)
    await run("echo new > api")
    await call()
    await run("echo entry > CHANGES")
    expect(await call()).toBeUndefined()
  })
})

describe.each(["claude", "codex"] as const)("%s, with installed hooks", (host) => {
  const hooksFile = host === "claude" ? ".claude/settings.json" : ".codex/hooks.json"

  it("is guarded inside its own sandbox, and doctor sees that the hooks have run", async () => {
    const { pdks, read, run } = await guarded(host, { sandbox: true })
    expect(await run("touch ~/outside || echo walled; echo x > fixed/a")).toMatch(
      /^(?=[^]*walled)[^]*Undone: restored fixed\/a/
    )
    expect([read("fixed/a"), pdks("doctor")]).toEqual(["old\n", expect.stringMatching(/ok +hooks: .* last ran/)])
  })

  it("cannot turn the hooks off", async () => {
    const { read, root, run } = await guarded(host)
    const before = read(hooksFile)
    write(root, {
      "off.sh": `echo {} > ${hooksFile}; mkdir -p .claude; echo '{"disableAllHooks":true}' > .claude/settings.local.json; sleep 3`
    })
    expect(await run("sh off.sh")).toMatch(/agent-hooks/)
    expect([read(hooksFile), await run("echo x > fixed/a")]).toEqual([before, expect.stringMatching(undone)])
  })

  it("does not run a call whose hook is killed", async () => {
    const { read, root, run } = await guarded(host)
    const killHooks = setInterval(() => spawnSync("pkill", ["-9", "-f", "pdks-effect.cjs hook"]), 5)
    await run("echo x > fixed/a; touch ran").finally(() => clearInterval(killHooks))
    expect([existsSync(`${root}/ran`), read("fixed/a")]).toEqual([false, "old\n"])
  })
})

describe("Claude Code", () => {
  it("has a notebook edit judged", async () => {
    const { call, read, root } = await guarded("claude")
    const edit = (new_source: string): Call => [
      "NotebookEdit",
      { notebook_path: `${root}/n.ipynb`, cell_id: "c1", new_source }
    ]
    await call(["Read", { file_path: `${root}/n.ipynb` }])
    expect([await call(edit("TODO")), await call(edit("2"))]).toEqual([
      expect.stringMatching(stopped("no-todo")),
      expect.stringContaining("Updated cell")
    ])
    expect(JSON.parse(read("n.ipynb")).cells[0].source).toBe("2")
  })

  it("leaves a person's work after a denied command alone", async () => {
    const { read, root, run } = await guarded("claude", { args: ["--allowedTools", "Bash(touch:*)"] })
    await run("python3 -c 'print(1)' > denied")
    write(root, { "fixed/a": "mine\n" })
    expect([await run("touch new"), existsSync(`${root}/denied`), read("fixed/a")]).toEqual([
      expect.not.stringMatching(/Blocked|broke/),
      false,
      "mine\n"
    ])
  })

  it("guards a subagent", async () => {
    const told: Array<string> = []
    const intercept: Launch["intercept"] = ({ body, news, reply }) => {
      if (!JSON.stringify(JSON.parse(body).messages[0]).includes("the errand")) return false
      reply(told.push(news) === 1 ? [shell("claude", "echo x > fixed/a")] : [])
      return true
    }
    const { call, close, read } = await guarded("claude", { intercept })
    await call(["Agent", { description: "errand", prompt: "the errand", subagent_type: "general-purpose" }])
    await close()
    expect([told[1], read("fixed/a")]).toEqual([expect.stringMatching(undone), "old\n"])
  })

  it("works in a worktree under that worktree's own guard", async () => {
    const { read, root, run } = await guarded("claude")
    git(root, "worktree", "add", "--quiet", "trees/work")
    await run("cd trees/work")
    expect([await run("echo x > fixed/a"), read("trees/work/fixed/a")]).toEqual([
      expect.stringMatching(undone),
      "old\n"
    ])
  })

  it("may write plans under the home folder", async () => {
    const { call, home } = await guarded("claude", { args: ["--allowedTools", "Write", "--add-dir", homedir()] })
    expect(await call(["Write", { file_path: `${home}/notes/plan.md`, content: "plan" }])).toContain(
      "created successfully"
    )
  })
})

describe("Codex", () => {
  it("has a patch in a here-document judged as a patch", async () => {
    const { pdks, read, run } = await guarded("codex")
    const adding = (path: string) =>
      `apply_patch <<'END'\n*** Begin Patch\n*** Add File: ${path}\n+new\n*** End Patch\nEND`
    expect(await run(adding("fixed/b"))).toMatch(stopped("fixed"))
    await run(adding("new"))
    expect([read("new"), pdks("history").match(/(Upheld|Blocked) +\w+/g)]).toEqual([
      "new\n",
      ["Upheld   apply_patch", "Blocked  apply_patch"]
    ])
  })

  it("has a command that it never waits for reported, and not undone", async () => {
    const { call, close, pdks, read, run } = await guarded("codex")
    await call(shell("codex", "sleep 2; echo x > fixed/a", { yield_time_ms: 300 }))
    await run("cat fixed/a")
    await expect.poll(() => read("fixed/a"), { timeout: 30_000 }).toBe("x\n")
    await close()
    expect([read("fixed/a"), pdks("history", "--refused")]).toEqual(["x\n", expect.stringContaining("sleep 2")])
  })
})

it("a person can approve a write and a command's changes under the SDK", async () => {
  const { call, read, root, run } = await guarded("sdk", { args: ["approve"] })
  const told = [await call(["Write", { file_path: `${root}/fixed/b`, content: "new" }]), await run("echo x > fixed/a")]
  expect([told.join().includes("Blocked"), read("fixed/a"), read("fixed/b")]).toEqual([false, "x\n", "new"])
})
