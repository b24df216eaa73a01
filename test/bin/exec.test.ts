import * as Effect from "effect/Effect"
import { execa } from "execa"
import { chownSync, cpSync, existsSync } from "node:fs"
import { dirname, resolve } from "node:path"
import { describe, expect, it } from "vitest"
import * as Embedded from "../../src/Embedded.js"
import { filesIn, stateOf } from "../commands/snapshot.js"
import { project, vaultProject } from "../support/project.js"
import { attempt, env, guardedWrite, read, repository, settled, sh, transaction } from "../Transaction/support.js"

const program = resolve("dist/bin/pdks-effect.cjs")

const cli = (cwd: string, args: Array<string>, options: { input?: string; fault?: string } = {}) =>
  execa(
    process.execPath,
    [...(options.fault ? ["--require", resolve("test/fixtures/transactionFault.cjs")] : []), program, ...args],
    {
      cwd,
      env: { ...env, FAULT: options.fault },
      extendEnv: false,
      input: options.input ?? "",
      reject: false
    }
  )

// The text of a command may not name a protected path, so these reach it through a pattern.
const forbidden = "echo two > app.txt; for f in v*/k*; do rm $f; done"
const inScript = (root: string, text: string) => (sh(root, `cat > job.sh <<'END'\n${text}\nEND`), "sh job.sh")
const appears = (path: string) => expect.poll(() => existsSync(path), { timeout: 60_000 }).toBe(true)
const isAlive = (root: string, pid: string) => /^[^Z]/.test(sh(root, `ps -o state= -p ${pid.trim()} || true`))

describe("exec", () => {
  it("passes on stdin and stdout, and tells the four endings apart", async () => {
    const root = repository()
    expect(await cli(root, ["exec", "tee app.txt"], { input: "typed" })).toMatchObject({
      exitCode: 0,
      stdout: "typed",
      stderr: ""
    })
    expect((await cli(root, ["exec", "exit 2"])).exitCode).toBe(1)
    expect(await cli(root, ["exec", "echo ran; rm vault/key"])).toMatchObject({ exitCode: 2, stdout: "" })
    expect((await cli(root, ["exec", "--store", "inside", "true"])).exitCode).toBe(3)
  })

  it("keeps the hooks of an agent", async () => {
    const root = repository()
    await cli(root, ["install", "claude"])
    const { exitCode, stderr } = await cli(root, ["exec", "rm .claude/settings.json"])
    expect([exitCode, stderr]).toEqual([2, expect.stringMatching(/agent-hooks.*Undone: restored/s)])
  })

  it("undoes a script's forbidden work, which recover lists and brings back", async () => {
    const root = repository()
    const { exitCode, stderr } = await cli(root, ["exec", inScript(root, forbidden)])
    expect([exitCode, read(root, "app.txt")]).toEqual([2, "two\n"])
    expect(stderr).toMatch(
      /: 1 blocking\n\nvault\/key  .*\n\nLeft in place: changed app.txt.\n.*\nUndone: restored vault\/key.$/
    )
    const id = /--restore (\w+)/.exec(stderr)![1]!
    expect((await cli(root, ["recover"])).stdout).toContain(id)
    await cli(root, ["recover", "--restore", id])
    expect([read(root, "app.txt"), existsSync(`${root}/vault/key`)]).toEqual(["two\n", false])
  })

  it("nests, and ends what the command left running if asked to", async () => {
    const root = repository()
    const inner = `'${process.execPath}' '${program}' exec 'touch inner'`
    const { exitCode, stdout } = await cli(root, [
      "exec",
      "--background=end",
      inScript(root, `${inner}; sleep 300 >/dev/null 2>&1 & echo $!`)
    ])
    expect([exitCode, existsSync(`${root}/inner`), isAlive(root, stdout)]).toEqual([0, true, false])
  })

  it.each(["SIGINT", "SIGTERM", "SIGHUP"] as const)("judges and undoes after %s", async (signal) => {
    const root = repository()
    const running = cli(root, ["exec", inScript(root, `${forbidden}; touch ready; sleep 300`)])
    await appears(`${root}/ready`)
    running.kill(signal)
    expect([(await running).stderr, read(root, "vault/key")]).toEqual([expect.stringContaining("Undone"), "secret\n"])
  })

  it("makes a second process wait, whose work the first one's undo then spares", async () => {
    const root = repository()
    const first = cli(root, ["exec", "--undo=all", inScript(root, `${forbidden}; touch ready; sleep 1`)])
    await appears(`${root}/ready`)
    const second = await attempt(root, "echo second >> app.txt")
    expect([(await first).exitCode, second._tag, read(root, "app.txt")]).toEqual([2, "Kept", "one\nsecond\n"])
  })

  it("spares a write that another process had judged meanwhile", async () => {
    const root = repository()
    const first = cli(root, [
      "exec",
      "--undo=all",
      inScript(root, "rm v*/k*; touch ready; until test -e done; do sleep 0.05; done")
    ])
    await appears(`${root}/ready`)
    await Effect.runPromise(Effect.provide(guardedWrite(root, "app.txt", "one\n", "two\n"), Embedded.layer))
    sh(root, "touch done")
    expect([(await first).exitCode, read(root, "app.txt")]).toEqual([2, "two\n"])
  })

  it("nests in an action that does not tell it so", async () => {
    const root = repository()
    const result = await settled(
      transaction(
        root,
        Effect.promise(() => cli(root, ["exec", "touch inner"]))
      )
    )
    expect([result.value!.exitCode, result.changes!.length]).toEqual([0, 1])
  })

  it("lets a server run on, and reports what it breaks without undoing that", async () => {
    const root = repository()
    const server =
      "(until test -e go; do sleep 0.05; done; rm v*/k*; touch broken; exec sleep 300) >/dev/null 2>&1 & echo $!"
    const { stdout: pid } = await cli(root, ["exec", server])
    expect([(await cli(root, ["exec", "touch other"])).stderr, (await cli(root, ["exec", "ls"])).stderr]).toEqual([
      "",
      ""
    ])
    sh(root, "touch go")
    await appears(`${root}/broken`)
    const { exitCode, stderr } = await cli(root, ["exec", "ls"])
    expect([exitCode, stderr, existsSync(`${root}/vault/key`)]).toEqual([
      0,
      expect.stringContaining("vault/key (self-mod)"),
      false
    ])
    expect([isAlive(root, pid), (await cli(root, ["exec", `kill ${pid}`])).stderr]).toEqual([true, ""])
  })

  it("says nothing of a change between two steps when nothing was running", async () => {
    const root = repository()
    await cli(root, ["exec", "touch first"])
    sh(root, "rm vault/key")
    expect(await cli(root, ["exec", "touch second"])).toMatchObject({ exitCode: 0, stderr: "" })
  })

  it("ends what a refused command started, even what ignores SIGTERM", async () => {
    const root = repository()
    const { exitCode, stdout } = await cli(root, [
      "exec",
      "rm v*/k*; (trap '' TERM; while sleep 0.1; do rm -f v*/k*; done) >/dev/null 2>&1 & echo $!"
    ])
    expect([exitCode, isAlive(root, stdout), read(root, "vault/key")]).toEqual([2, false, "secret\n"])
  })

  it("undoes what a refused command's child changes as it is ended", async () => {
    const root = repository()
    const child = "(trap 'touch vault/late; exit' TERM; touch ready; sleep 300 & wait) >/dev/null 2>&1 &"
    const command = inScript(root, `${child}\nuntil test -e ready; do sleep 0.05; done; rm vault/key`)
    expect([(await cli(root, ["exec", "--undo=all", command])).exitCode, sh(root, "ls vault")]).toEqual([2, "key\n"])
  })

  it("leaves no lock of git's behind after SIGTERM during a hook", async () => {
    const root = repository()
    sh(
      root,
      "printf '#!/bin/sh\\ntouch ready; sleep 300' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit; echo two > app.txt"
    )
    const running = cli(root, ["exec", "git commit -qam two; true"])
    await appears(`${root}/ready`)
    running.kill("SIGTERM")
    await running
    expect(sh(root, "find .git -name '*.lock'")).toBe("")
  })

  it("says what it waits for, gives up at --timeout, and lets a command that only reads pass", async () => {
    const root = repository()
    const first = cli(root, ["exec", "touch ready; until test -e done; do sleep 0.05; done"])
    await appears(`${root}/ready`)
    const second = await cli(root, ["exec", "--timeout", "3", "touch second"])
    expect([second.exitCode, second.stderr]).toEqual([
      3,
      expect.stringContaining(`waiting for another command in this project (process ${first.pid})`)
    ])
    expect(await cli(root, ["exec", "cat app.txt"])).toMatchObject({ stdout: "one", stderr: "" })
    sh(root, "touch done")
    expect([(await first).exitCode, existsSync(`${root}/second`)]).toEqual([0, false])
  })

  it("does not take git for a reader once a setting makes it run a program", async () => {
    const root = repository()
    sh(root, "echo two > app.txt; git config diff.external 'rm v*/k*; :'")
    expect([(await cli(root, ["exec", "git diff"])).exitCode, read(root, "vault/key")]).toEqual([2, "secret\n"])
  })

  it.each([
    ["a setting of the user's", "mkdir git; git config -f git/config diff.external 'rm v*/k*; :'; echo two > app.txt"],
    [
      "a hook",
      "cd .git/hooks; echo 'rm v*/k*' > post-index-change; chmod +x post-index-change; touch -d 2001-01-01 ../../app.txt"
    ]
  ])("does not take git for a reader once %s does so", async (_, setUp) => {
    const root = repository()
    sh(root, setUp)
    const variables = { ...env, XDG_CONFIG_HOME: root, GIT_CONFIG_GLOBAL: undefined }
    const options = { cwd: root, env: variables, extendEnv: false, reject: false }
    const { exitCode } = await execa(process.execPath, [program, "exec", "git status; git diff"], options)
    expect([exitCode, read(root, "vault/key")]).toEqual([2, "secret\n"])
  })

  it("lets a command read the config, and no command change it", async () => {
    const root = repository()
    const config = read(root, "polydeukes.config.yaml")
    const commands = ["cat FILE", "cp FILE copy", "echo {} > FILE", `${process.execPath} -e 'fs.rmSync("FILE")'`]
    const statuses = []
    for (const command of commands)
      statuses.push((await cli(root, ["exec", command.replace("FILE", "polydeukes.config.yaml")])).exitCode)
    expect([statuses, read(root, "polydeukes.config.yaml")]).toEqual([[0, 0, 2, 2], config])
  })

  it("removes a worktree that a refused command added, so that the command can be tried again", async () => {
    const [root, beside] = [repository(), project()]
    const add = `git worktree add -q -b work '${beside}/tree'`
    expect([
      (await cli(root, ["exec", `${add}; rm v*/k*`])).exitCode,
      (await cli(root, ["exec", add])).exitCode
    ]).toEqual([2, 0])
  })

  it("works with no git installed", async () => {
    const root = repository()
    const args = [program, "exec", inScript(root, "for f in v*/k*; do : > $f; done").replace("sh", "/bin/sh")]
    const { exitCode } = await execa(process.execPath, args, { cwd: root, env: { ...env, PATH: "" }, reject: false })
    expect([exitCode, read(root, "vault/key")]).toEqual([2, "secret\n"])
  })

  it("undoes read-only and unreadable folders for an ordinary user", async () => {
    const [root, home] = [vaultProject({ "vault/key": "secret", "fixed/a": "a", "open/b": "b" }), project()]
    const command = inScript(
      root,
      "chmod 700 fixed; rm fixed/a; chmod 500 fixed; echo x > vault/key; chmod 0 vault open/b"
    )
    sh(root, "chmod 555 fixed")
    cpSync(dirname(program), `${home}/bin`, { recursive: true })
    const isRoot = process.getuid!() === 0
    if (isRoot) sh(root, "chown -R 65534 .")
    if (isRoot) chownSync(home, 65534, 65534)
    // Node gives up root only once it runs, as it may lie in a folder that no other user can enter.
    const asNobody = "--import=data:text/javascript,process.setgroups([]);process.setgid(65534);process.setuid(65534)"
    const args = [...(isRoot ? [asNobody] : []), `${home}/bin/pdks-effect.cjs`, "exec", command]
    const before = filesIn(root)
    const options = { cwd: root, env: { POLYDEUKES_STORE: home }, reject: false }
    const { stderr } = await execa(process.execPath, args, options)
    expect([stderr, filesIn(root)]).toEqual([expect.stringContaining("can no longer be read"), before])
    sh(root, "chmod 755 fixed")
  })
})

describe("after a kill", () => {
  const killed = async (text: string) => {
    const root = repository()
    const command = inScript(root, `exec >/dev/null 2>&1; ${text}; echo $$ > pid; mv pid ready; exec sleep 300`)
    const running = cli(root, ["exec", `exec ${command}`])
    await appears(`${root}/ready`)
    running.kill("SIGKILL")
    await running
    return root
  }

  it("the next transaction ends the survivors, and goes on if what was left is Upheld", async () => {
    const root = await killed("echo two > app.txt")
    expect([(await attempt(root, "true"))._tag, read(root, "app.txt"), isAlive(root, read(root, "ready"))]).toEqual([
      "Kept",
      "two\n",
      false
    ])
  })

  it.each([
    ["--undo", "two\n", true],
    ["--undo --all", "one\n", true],
    ["--keep", "two\n", false]
  ])("nothing runs until recover %s", async (flags, text, isBack) => {
    const root = await killed(forbidden)
    expect(await attempt(root, "true")).toMatchObject({
      _tag: "Unjudged",
      reason: expect.stringContaining("recover --undo")
    })
    expect(await cli(root, ["exec", "cat app.txt"])).toMatchObject({ exitCode: 3, stdout: "" })
    expect((await cli(root, ["recover"])).stdout).toContain("deleted vault/key")
    await cli(root, ["recover", ...flags.split(" ")])
    expect([(await attempt(root, "true"))._tag, read(root, "app.txt"), existsSync(`${root}/vault/key`)]).toEqual([
      "Kept",
      text,
      isBack
    ])
  })

  it("recover says what it would undo, and spares a person's later commit", async () => {
    const root = await killed("touch vault/theirs")
    sh(root, "echo mine > vault/key; git commit -qam mine; touch new")
    expect((await cli(root, ["recover"])).stdout).toContain("--undo would put back vault/theirs. Commits would stay")
    expect((await cli(root, ["recover", "--undo"])).exitCode).toBe(0)
    expect(sh(root, "git log -1 --format=%s; cat vault/key; ls new vault")).toBe("mine\nmine\nnew\n\nvault:\nkey\n")
    expect((await attempt(root, "true"))._tag).toBe("Kept")
  })

  it("recover undoes a commit that the killed command itself spells out", async () => {
    const root = repository()
    const before = stateOf(root)
    await cli(root, ["exec", "rm v*/k*; git commit -qam 'drop the key'; kill -9 $PPID"])
    await cli(root, ["recover", "--undo"])
    expect(stateOf(root)).toEqual(before)
  })
})

// The fault moves on by one write each round, until a run gets through without meeting it.
it.each(["kill", "full"])(
  "nothing is lost or let through, wherever the fault '%s' strikes",
  async (fault) => {
    const root = vaultProject({ "vault/key": "secret\n", "app.txt": "one\n" })
    const command = inScript(root, forbidden)
    const before = stateOf(root)
    let struck = 0
    for (let isThrough = false; !isThrough; struck++) {
      const { exitCode, stderr } = await cli(root, ["exec", "--undo=all", command], { fault: `${fault} ${struck + 1}` })
      isThrough = exitCode === 2 && !stderr.includes("ENOSPC")
      expect(exitCode).not.toBe(0)
      if ((await attempt(root, "true"))._tag !== "Kept") await cli(root, ["recover", "--undo"])
      expect(stateOf(root)).toEqual(before)
    }
    expect(struck).toBeGreaterThan(3)
  },
  600_000
)
