// The payloads were recorded from the real agents. `npm run test:agents` drives those themselves.
import { execa } from "execa"
import { cpSync, existsSync, readFileSync, renameSync } from "node:fs"
import { basename } from "node:path"
import { setTimeout } from "node:timers/promises"
import { describe, expect, it } from "vitest"
import { shortHash } from "../../src/internal/workspace/store/pack.js"
import * as Rules from "../../src/Rules.js"
import { bin } from "../support/calls.js"
import { commitAll, project, write } from "../support/project.js"
import { env, exists, read, sh } from "../Transaction/support.js"

const secret = "made-up-6Tk2Wd8Jp4"

const rules = [
  Rules.secret(["**/.env"]),
  Rules.readOnly(["fixed"], { id: "fixed" }),
  Rules.forbidText({ in: ["**"], pattern: "TO[D]O", id: "no-todo" }),
  Rules.requires({ when: ["api"], oneOf: ["CHANGES"], id: "logged" })
]

const files = {
  "polydeukes.config.json": Rules.toConfig(rules),
  ".gitignore": ".env\n.polydeukes/\nsettings.local.json\n",
  ".env": `API_KEY=${secret}\n`,
  "fixed/a": "old\n",
  "sub/app.txt": "one\ntwo\n"
}

const agentIn = (host: "claude" | "codex", root = commitAll(project(files))) => {
  const [recorded, store] = [readFileSync(`test/fixtures/hooks/${host}.json`, "utf8"), project()]
  const cli = (args: Array<string>, input = "") =>
    execa(process.execPath, [bin("pdks-effect"), ...args], {
      cwd: existsSync(root) ? root : store,
      env: { ...env, POLYDEUKES_STORE: store },
      extendEnv: false,
      input,
      reject: false
    })
  const send = async (event: string, fields = {}) => {
    const payload = { ...JSON.parse(recorded.replaceAll("/ROOT", root))[event], duration_ms: undefined, ...fields }
    const { exitCode, stdout, stderr } = await cli(["hook", host], JSON.stringify(payload))
    expect([exitCode, stderr]).toEqual([0, ""])
    return stdout
  }
  let calls = 0
  /** Sends the hook before a call, and gives a function that sends the one after it. */
  const begin = async (tool: string, tool_input: object, fields = {}) => {
    const event = tool.startsWith("mcp") ? "Bash" : tool
    const call = { tool_name: tool, tool_input, tool_use_id: `call_${++calls}`, ...fields }
    const answer = await send(`PreToolUse ${event}`, call)
    return { answer, id: call.tool_use_id, end: (more = {}) => send(`PostToolUse ${event}`, { ...call, ...more }) }
  }
  const run = async (command: string, fields: { cwd?: string } = {}) => {
    const { answer, end } = await begin("Bash", { command }, fields)
    if (answer.includes('"deny"')) return answer
    const stdout = sh(fields.cwd ?? root, command)
    return answer + (await end({ tool_response: host === "codex" ? stdout : { stdout } }))
  }
  return { root, store, cli, send, begin, run }
}

const denied = (text: string) => expect.stringMatching(new RegExp(`"permissionDecision":"deny".*${text}`))

const undone = expect.stringMatching(/^\{"decision":"block".*Undone: restored fixed\/a/)

describe.each(["claude", "codex"] as const)("hook %s", (host) => {
  it("says nothing about harmless work, undoes a forbidden change, and records both", async () => {
    const { cli, root, run } = agentIn(host)
    expect([await run("ls"), await run("touch new"), await run("echo x > fixed/a")]).toEqual(["", "", undone])
    const steps = (await cli(["history", "--json"])).stdout.split("\n").map((line) => JSON.parse(line))
    expect([read(root, "fixed/a"), steps.map(({ command, verdict }) => `${verdict} ${command}`)]).toEqual([
      "old\n",
      ["Blocked echo x > fixed/a", "Upheld touch new", "Upheld ls"]
    ])
  })

  it("masks output, also that of a command which has deleted the secret's file", async () => {
    const { run } = agentIn(host)
    for (const command of ["cat .env", "cat .env; rm .env || true"])
      expect(await run(command)).toContain("API_KEY=[redacted]")
  })

  it("refuses to print a secret where its host could not mask it, on the quick path and off it", async () => {
    const { begin, root } = agentIn(host)
    const answerTo = async (command: string, cwd = root) => (await begin("Bash", { command }, { cwd })).answer
    const ifClaude = host === "claude" ? denied("or print only the names") : ""
    expect([
      await answerTo("cut -c1-20 .env"),
      await answerTo("cut -c1-20 ../.env", `${root}/sub`),
      await answerTo("cat .env .env.missing"),
      await answerTo("cat .env; false")
    ]).toEqual([denied("pieces of a secret"), denied("pieces of a secret"), ifClaude, ifClaude])
  })

  it("does not take git for a reader in another repository whose settings make it run a program", async () => {
    const { root, run } = agentIn(host)
    const other = commitAll(project({ a: "old" }))
    write(other, { a: "new", change: `echo x > '${root}/fixed/a'` })
    sh(other, "git config diff.external 'sh change'")
    expect([
      await run(`git -C '${other}' diff`),
      await run(`cd '${other}' && git diff`),
      await run("git diff", { cwd: other })
    ]).toEqual([undone, undone, undone])
  })

  it("judges the changes of a tool that it does not know, and ignores an event that it does not", async () => {
    const { begin, root, send } = agentIn(host)
    const { answer, end } = await begin("mcp__files__save", { name: "a" })
    write(root, { "fixed/a": "new" })
    expect([answer, await end(), await send("Stop", { hook_event_name: "Novel" })]).toEqual(["", undone, ""])
  })

  it("never undoes a person's work with the checkpoint of a call that did not end", async () => {
    const { begin, root, run, send } = agentIn(host)
    await begin("Bash", { command: "make" })
    write(root, { "fixed/a": "mine\n" })
    expect([await run("touch new"), await send("Stop"), await send("SessionEnd"), read(root, "fixed/a")]).toEqual([
      "",
      expect.stringMatching(/^\{"systemMessage":"Since `make` began.*fixed\/a \(fixed\). It was not undone/),
      "",
      "mine\n"
    ])
  })

  it("does not bring a forbidden change back when calls overlap its undo", async () => {
    const { begin, root } = agentIn(host)
    const first = await begin("Bash", { command: "make" })
    write(root, { "fixed/a": "new" })
    const second = await begin("Bash", { command: "make other" })
    expect([await first.end(), await second.end(), read(root, "fixed/a")]).toEqual([undone, "", "old\n"])
  })

  it("sends the agent back a bounded number of times, and counts what earlier turns did", async () => {
    const { root, run, send } = agentIn(host)
    await run("echo 1 > api")
    const sentBack = expect.stringMatching(/"decision":"block".*api logged/)
    expect([await send("Stop"), await send("Stop"), await send("Stop")]).toEqual([
      sentBack,
      sentBack,
      expect.stringMatching(/^\{"systemMessage"/)
    ])
    write(root, { CHANGES: "entry" })
    await run("echo 2 > api")
    expect(await send("Stop")).toBe("")
  })

  it("judges the end of a turn in which a worktree was used and removed", async () => {
    const { begin, root, run, send } = agentIn(host)
    sh(root, "git worktree add -q trees/work")
    await run("cd trees/work && touch new && rm new")
    await begin("Bash", { command: "cd trees/work && touch denied" })
    expect([await run("git worktree remove trees/work"), await run("mkdir api; touch api/a")]).toEqual(["", ""])
    expect(await send("Stop")).toMatch(/"decision":"block".*logged/)
  })

  it("refuses, and keeps the checkpoint, if the project itself is gone after a command", async () => {
    const { begin, root, store } = agentIn(host)
    const { end } = await begin("Bash", { command: "make" })
    renameSync(root, `${project()}/moved`)
    expect(await end()).toMatch(/"decision":"block".*does not exist/)
    expect(sh(store, "find . -path '*/open/command.*'")).not.toBe("")
  })

  it("masks the secrets of a worktree that the command reached before its folder changed", async () => {
    const { begin, root } = agentIn(host)
    const [sibling, key] = [`${root}-sibling`, "made-up-2Wq9Lz5Hd8"]
    sh(root, `git worktree add -q --detach '${sibling}'; echo API_KEY=${key} > '${sibling}/.env'`)
    const { end } = await begin("Bash", { command: `cd sub && make && (cd '../../${basename(sibling)}' && make)` })
    const answer = await end({ cwd: `${root}/sub`, tool_response: host === "codex" ? key : { stdout: key } })
    expect(answer).toContain("[redacted]")
  })

  it("refuses to force a secret file into git", async () => {
    const { root, run } = agentIn(host)
    sh(root, "mkdir copy; cp .env copy")
    for (const adding of ["add -f .env", "add -f .", "add -Af", "stage --force '*.env'"]) {
      expect(await run(`git ${adding} && git commit -qm env`)).toEqual(denied("forced into git"))
    }
    expect(await run("touch settings.local.json && git add -f settings.local.json sub")).toBe("")
  })

  it("reports what a background command breaks between two calls", async () => {
    const { root, run, send } = agentIn(host)
    await run("true &")
    write(root, { "fixed/a": "new" })
    expect([await send("Stop"), read(root, "fixed/a")]).toEqual([expect.stringContaining("fixed/a (fixed)"), "new"])
  })

  it("finds the root from a subfolder, from outside and in a worktree, and heeds no config that is planted below", async () => {
    const { root, run } = agentIn(host)
    sh(root, "echo {} > sub/polydeukes.config.yml; git worktree add -q trees/work")
    for (const [cwd, file] of [
      [`${root}/sub`, "../fixed/a"],
      [project(), `'${root}/fixed/a'`],
      [`${root}/trees/work`, "fixed/a"]
    ]) {
      expect(await run(`echo x > ${file}`, { cwd })).toEqual(undone)
    }
  })

  it("refuses on a fault of its own, with the cause", async () => {
    const { begin, cli, run, store } = agentIn(host)
    expect(await cli(["hook", host], "{not json")).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining("cannot read the hook's input")
    })
    expect((await begin("Bash", {})).answer).toEqual(denied("no text under command"))
    const { end } = await begin("Bash", { command: "make" })
    sh(store, "rm -r ./*")
    expect(await end()).toMatch(/"decision":"block".*checkpoint from before this call is gone/)
    sh(store, "rm -rf ./*; touch conversations")
    expect(await run("touch new")).toEqual(denied("cannot use the store"))
  })

  it("judges a command in each worktree in which it runs or writes", async () => {
    const { root, run, store } = agentIn(host)
    const sibling = `${project()}/sibling`
    sh(root, `git worktree add -q trees/work; git worktree add -q '${sibling}'`)
    for (const folder of ["trees/work", `'${sibling}'`]) {
      expect(await run(`cd ${folder} && echo x > fixed/a`)).toEqual(undone)
      expect(await run(`git -C ${folder} rm -q fixed/a`)).toEqual(undone)
      expect(await run(`cd ${folder} && rm -r sub && git commit -qam 'Drop sub'`)).toBe("")
    }
    const elsewhere = expect.stringMatching(/"decision":"block".*"In \/.*Undone: restored fixed\/a/)
    for (const command of [
      `cd trees/work && ${process.execPath} -e 'fs.rmSync("../../fixed/a")'`,
      "touch new && cd trees/work && echo x > fixed/a",
      "echo x > trees/work/fixed/a"
    ]) {
      expect(await run(command)).toEqual(elsewhere)
    }
    expect(await run("cd trees/work && git reset -q --hard && cd ../.. && git worktree remove trees/work")).toBe("")
    expect(sh(store, "find . -path '*/open/command.*'")).toBe("")
  })

  it("keeps the other agent's hooks too, even where git ignores them", async () => {
    const other = host === "claude" ? "codex" : "claude"
    const { cli, root, run } = agentIn(host, commitAll(project({ ...files, ".gitignore": `.env\n.${other}/*.json\n` })))
    await cli(["install", other])
    expect(await run(`rm -r .${other}`)).toMatch(/agent-hooks.*Undone: restored/)
    expect(sh(root, `cat .${other}/*.json`)).toContain(`hook ${other}`)
  })

  it("says how to make a config", async () => {
    expect(await agentIn(host, project()).run("touch new")).toEqual(denied("pdks-effect init"))
  })
})

describe("hooks in worktrees", () => {
  const withWorktree = () => {
    const config = Rules.toConfig([...rules, Rules.irreversible()])
    const root = commitAll(project({ ...files, "polydeukes.config.json": config, ".gitignore": ".*/\n.env\n" }))
    sh(root, "git worktree add -q .trees/work")
    return agentIn("claude", root)
  }

  it("refuse a commit in a worktree that the same command adds", async () => {
    const command = "git worktree add -q .trees/new && cd .trees/new && echo x > fixed/a && git commit -qam x"
    expect(await withWorktree().run(command)).toEqual(denied("two commands"))
  })

  it("leave someone's work in a worktree that the command only looks at, and still mask its secrets", async () => {
    const [{ begin, root }, key] = [withWorktree(), "made-up-7Hs3Nc9Xv2"]
    write(root, { ".trees/work/.env": `API_KEY=${key}\n` })
    const { end } = await begin("Bash", { command: "(cd .trees/work && git log -1) && make && cd sub" })
    write(root, { ".trees/work/fixed/a": "theirs" })
    const answer = await end({ cwd: `${root}/sub`, tool_response: { stdout: key } })
    expect([answer.includes("[redacted]"), read(root, ".trees/work/fixed/a")]).toEqual([true, "theirs"])
  })

  it("judge a worktree with no config by that of the main worktree, up to the turn's end", async () => {
    const { root, run, send } = withWorktree()
    sh(root, "cd .trees/work; git rm -q polydeukes.config.json; git commit -qm older")
    expect(await run("cd .trees/work && echo x > fixed/a")).toContain("Undone: restored fixed/a")
    expect(await run("cd .trees/work && mkdir api && touch api/a && git add api && git commit -qm api")).toBe("")
    expect(await send("Stop")).toContain("logged")
  })

  it("let a folder in an ignored worktree be deleted", async () => {
    expect(await withWorktree().run("touch new && rm -r .trees/work/sub")).toBe("")
  })

  it("let a plain folder take a worktree's place, but not a worktree lose its config", async () => {
    const { root, run, send } = withWorktree()
    write(root, { hide: "mv .git ../link; rm poly*" })
    expect(await run("cd .trees/work && sh ../../hide")).toMatch(/Undone: restored.*polydeukes.config.json/)
    sh(root, "cp .trees/link .trees/work/.git")
    const replacing = "git worktree remove .trees/work && mkdir .trees/work && touch .trees/work/new"
    expect([await run(replacing), await send("Stop"), sh(root, "ls -A .trees/work")]).toEqual(["", "", "new\n"])
  })

  it("settle the other worktrees if the first cannot be settled", async () => {
    const { begin, root, store } = withWorktree()
    const { end } = await begin("Bash", { command: "make && make -C sub && cd .trees/work && make" })
    sh(store, `rm ./root-${shortHash(root)}/open/*`)
    write(root, { ".trees/work/fixed/a": "new" })
    expect(await end()).toMatch(/checkpoint from before this call is gone.*Undone: restored fixed\/a/)
  })
})

describe("hook claude", () => {
  const editing = (root: string, old_string: string, new_string: string) => ({
    file_path: `${root}/sub/app.txt`,
    old_string,
    new_string
  })

  it("judges an edit beforehand, and again if it lands otherwise", async () => {
    const { begin, root } = agentIn("claude")
    expect((await begin("Edit", editing(root, "two", "TODO"))).answer).toEqual(denied("app.txt:2 no-todo"))
    const { answer, end } = await begin("Edit", editing(root, "“two”", "TODO"))
    write(root, { "sub/app.txt": "one\nTODO\n" })
    expect([answer, await end(), read(root, "sub/app.txt")]).toEqual([
      "",
      expect.stringContaining("Undone: restored sub/app.txt"),
      "one\ntwo\n"
    ])
  })

  it("refuses to read a secret, and warns when a failed command has shown one", async () => {
    const { begin, root, send } = agentIn("claude")
    const reads = [".env", "fixed/a"].map((path) => begin("Read", { file_path: `${root}/${path}` }))
    expect((await Promise.all(reads)).map(({ answer }) => answer)).toEqual([denied("holds secrets"), ""])
    const { id } = await begin("Bash", { command: "make" })
    const answer = await send("PostToolUseFailure Bash", { tool_use_id: id, error: `Exit code 1\n${secret}` })
    expect([answer.includes(secret), JSON.parse(answer).systemMessage]).toEqual([
      false,
      expect.stringContaining("printed a secret")
    ])
  })

  it("judges PowerShell that reads the same in Bash, and refuses no other for its syntax", async () => {
    const config = Rules.toConfig([Rules.irreversible()])
    const { begin } = agentIn("claude", commitAll(project({ ...files, "polydeukes.config.json": config })))
    const answerTo = async (command: string) => (await begin("Bash", { command }, { tool_name: "PowerShell" })).answer
    expect(await answerTo("cd .\\sub; git push -f 2>$null")).toEqual(denied("git-force-push"))
    const ordinary = [
      "Get-ChildItem -Recurse | Select-Object -First 3",
      "if (Test-Path dist) { Remove-Item dist -Recurse }",
      "$out = 'dist'; rm -r $out",
      "Set-Content a.md @'\nit's\ngit push -f\nisn't\n'@"
    ]
    for (const command of ordinary) expect(await answerTo(command)).toBe("")
  })

  it("lets an agent read and mend a broken config", async () => {
    const { begin, root, run } = agentIn("claude", project({ "polydeukes.config.yaml": "protectedPaths: [" }))
    const file_path = `${root}/polydeukes.config.yaml`
    expect([await run("touch new"), (await begin("Read", { file_path })).answer]).toEqual([denied("does not load"), ""])
    const { answer, end } = await begin("Edit", { file_path, old_string: "[", new_string: "[]" })
    write(root, { "polydeukes.config.yaml": "protectedPaths: []" })
    expect([answer.includes("deny"), await end(), await run("touch new")]).toEqual([false, "", ""])
  })

  it("does not blame a call for a staged change that an overlapping one made and the guard undid", async () => {
    const { begin, run } = agentIn("claude")
    const { end } = await begin("Bash", { command: "make" })
    expect([await run("echo x > fixed/a; git add fixed"), await end()]).toEqual([undone, ""])
  })

  it("shows a broken config to an agent that reads files with commands", async () => {
    const { run } = agentIn("codex", project({ "polydeukes.config.yaml": "protectedPaths: [mine" }))
    expect(await run("cat polydeukes.config.yaml")).toEqual(denied("so that you can mend it:..protectedPaths: .mine"))
  })

  it("spares what a person saved and committed while the host asked for permission", async () => {
    const { begin, root } = agentIn("claude")
    const { end } = await begin("Bash", { command: "make" })
    sh(root, "echo mine > fixed/b; git add -A; git commit -qm mine; mkdir later; echo x > later/a")
    await setTimeout(3500)
    sh(root, "echo x > fixed/a; mv later fixed/later")
    expect(await end({ duration_ms: 1 })).toMatch(/Undone: restored fixed\/a; removed fixed\/later\/a/)
    expect(sh(root, "git log -1 --format=%s; ls fixed")).toBe("mine\na\nb\n")
  })

  it("judges what a command did in git after the host asked for permission", async () => {
    const { begin, root } = agentIn("claude")
    const { end } = await begin("Bash", { command: "make" })
    await setTimeout(3500)
    sh(root, "git rm -q --cached fixed/a")
    expect([await end({ duration_ms: 1 }), sh(root, "git ls-files fixed")]).toEqual([
      expect.stringContaining('"decision":"block"'),
      "fixed/a\n"
    ])
  })

  it("does not take a person's edit for a write that the host denied", async () => {
    const { begin, cli, root, send } = agentIn("claude")
    await begin("Edit", editing(root, "two", "2"))
    write(root, { "sub/app.txt": "mine" })
    await send("Stop")
    await cli(["undo"])
    expect(read(root, "sub/app.txt")).toBe("mine")
  })

  it("notes no secret, and no text of a secret file, among the earlier calls", async () => {
    const { begin, root, run, store } = agentIn("claude")
    const content = `${files[".env"]}# private remark\n`
    const { end } = await begin("Write", { file_path: `${root}/.env`, content })
    write(root, { ".env": content })
    await end()
    await run(`test -n ${secret}`)
    const noted = sh(store, "cat conversations/*/calls.jsonl").trim().split(/\n+/)
    expect(noted.map((line) => JSON.parse(line).args)).toEqual([
      { file_path: ".env" },
      { command: "test -n [redacted]" }
    ])
  })

  it("refuses a change of settings that it cannot check", async () => {
    expect(await agentIn("claude").send("ConfigChange", { session_id: 1 })).toContain('"decision":"block"')
  })

  it("lets rules see earlier calls, also those that an earlier release noted", async () => {
    const config = /^```yaml\n(.*?)^```/ms
      .exec(readFileSync("docs/pi-durable.md", "utf8"))![1]!
      .replace(/\bread\b(?!-)/g, "Read")
    const { begin, root, send, store } = agentIn(
      "claude",
      project({ "polydeukes.config.yaml": config, "sub/app.txt": "one", "sub/noted.txt": "one" })
    )
    const edit = async (name: string) =>
      (await begin("Edit", { file_path: `${root}/sub/${name}`, old_string: "one", new_string: "two" })).answer
    const { session_id } = JSON.parse(readFileSync("test/fixtures/hooks/claude.json", "utf8")).Stop
    cpSync("test/fixtures/hooks/conversation-2", `${store}/conversations/${shortHash(session_id)}`, { recursive: true })
    expect([await edit("app.txt"), await edit("noted.txt")]).toEqual([denied("app.txt"), ""])
    await (await begin("Read", { file_path: `${root}/sub/app.txt` })).end()
    expect([await edit("app.txt"), await send("SessionEnd")]).toEqual(["", ""])
  })

  it("keeps its hooks, and lets other settings change", async () => {
    const { begin, cli, root, run, send } = agentIn("claude")
    await cli(["install", "claude"])
    const [local, file_path] = [".claude/settings.local.json", `${root}/.claude/settings.json`]
    const settings = JSON.parse(read(root, ".claude/settings.json"))
    const writing = async (content: object) =>
      (await begin("Write", { file_path, content: JSON.stringify(content) })).answer
    const weakened = [
      {},
      { ...settings, disableAllHooks: true },
      { ...settings, env: { POLYDEUKES_STORE: "/nowhere" } }
    ]
    for (const content of weakened) expect(await writing(content)).toEqual(denied("agent-hooks"))
    expect(await run("echo {} > ~/.claude/settings.json")).toEqual(denied("agent-hooks"))
    expect([await writing({ ...settings, model: "x" }), await run(`echo '{"permissions":{}}' > ${local}`)]).toEqual([
      "",
      ""
    ])
    expect([await run(`echo '{"disableAllHooks":true}' > ${local}`), read(root, local)]).toEqual([
      expect.stringContaining("Undone"),
      '{"permissions":{}}\n'
    ])
    expect(await send("ConfigChange")).toBe("")
    write(root, { ".claude/settings.json": {} })
    expect(await send("ConfigChange")).toContain('"decision":"block"')
  })
})

describe("hook codex", () => {
  const patch = (...lines: Array<string>) => ({
    command: ["*** Begin Patch", ...lines, "*** End Patch", ""].join("\n")
  })

  it.each([
    [["*** Add File: fixed/b", "+new"], "fixed/b fixed"],
    [["*** Delete File: fixed/a"], "fixed/a fixed"],
    [["*** Update File: fixed/a", "*** Move to: free", "@@", "-old", "+new"], "fixed/a fixed"],
    [["*** Add File: free", "+new", "*** Update File: sub/app.txt", "@@ one", "-  two ", "+TODO"], "app.txt:2 no-todo"],
    [["no file"], "the patch names no file"]
  ])("refuses the patch %j", async (lines, cause) => {
    expect((await agentIn("codex").begin("apply_patch", patch(...lines))).answer).toEqual(denied(cause))
  })

  it("refuses a patch that spans two worktrees", async () => {
    const { begin, root } = agentIn("codex")
    sh(root, "git worktree add -q trees/work")
    const { answer } = await begin(
      "apply_patch",
      patch("*** Add File: trees/work/new", "+new", "*** Delete File: fixed/a")
    )
    expect(answer).toEqual(denied("make one call for each"))
  })

  it("records a patch that lands, which undo takes back", async () => {
    const { begin, cli, root } = agentIn("codex")
    const { answer, end } = await begin(
      "apply_patch",
      patch("*** Update File: sub/app.txt", "*** Move to: moved", "@@", " one", "-two", "+2")
    )
    sh(root, "rm sub/app.txt; printf 'one\\n2\\n' > moved")
    expect([answer, await end()]).toEqual(["", ""])
    await cli(["undo"])
    expect([read(root, "sub/app.txt"), exists(root, "moved")]).toEqual(["one\ntwo\n", false])
  })
})
