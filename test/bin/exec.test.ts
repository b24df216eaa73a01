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

  it("undoes a script's work, which recover lists and brings back", async () => {
    const root = repository()
    const { exitCode, stderr } = await cli(root, ["exec", inScript(root, forbidden)])
    expect([exitCode, read(root, "app.txt")]).toEqual([2, "one\n"])
    expect(stderr).toMatch(/: 1 blocking\n\nvault\/key  .*\n\n.*\nUndone: restored app.txt, vault\/key.$/)
    const id = /--restore (\w+)/.exec(stderr)![1]!
    expect((await cli(root, ["recover"])).stdout).toContain(id)
    await cli(root, ["recover", "--restore", id])
    expect([read(root, "app.txt"), existsSync(`${root}/vault/key`)]).toEqual(["two\n", false])
  })

  it("nests, and ends what the command left running", async () => {
    const root = repository()
    const inner = `'${process.execPath}' '${program}' exec 'touch inner'`
    const { exitCode, stdout } = await cli(root, [
      "exec",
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
    const first = cli(root, ["exec", inScript(root, `${forbidden}; touch ready; sleep 1`)])
    await appears(`${root}/ready`)
    const second = await attempt(root, "echo second >> app.txt")
    expect([(await first).exitCode, second._tag, read(root, "app.txt")]).toEqual([2, "Kept", "one\nsecond\n"])
  })

  it("spares a write that another process had judged meanwhile", async () => {
    const root = repository()
    const first = cli(root, ["exec", inScript(root, "rm v*/k*; touch ready; until test -e done; do sleep 0.05; done")])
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
    ["--undo", "one\n"],
    ["--keep", "two\n"]
  ])("nothing runs until recover %s", async (flag, text) => {
    const root = await killed(forbidden)
    expect(await attempt(root, "true")).toMatchObject({
      _tag: "Unjudged",
      reason: expect.stringContaining("recover --undo")
    })
    expect((await cli(root, ["recover"])).stdout).toContain("deleted vault/key")
    await cli(root, ["recover", flag])
    expect([(await attempt(root, "true"))._tag, read(root, "app.txt")]).toEqual(["Kept", text])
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
      const { exitCode, stderr } = await cli(root, ["exec", command], { fault: `${fault} ${struck + 1}` })
      isThrough = exitCode === 2 && !stderr.includes("ENOSPC")
      expect(exitCode).not.toBe(0)
      if ((await attempt(root, "true"))._tag !== "Kept") await cli(root, ["recover", "--undo"])
      expect(stateOf(root)).toEqual(before)
    }
    expect(struck).toBeGreaterThan(3)
  },
  600_000
)
