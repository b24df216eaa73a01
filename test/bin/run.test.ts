import { execa } from "execa"
import { existsSync, readFileSync, symlinkSync } from "node:fs"
import { join, resolve } from "node:path"
import { expect, it } from "vitest"
import { bin, stub } from "../support/calls.js"
import { commitAll, project, vaultProject } from "../support/project.js"

const start = (cwd: string, args: Array<string>, env = {}) =>
  execa(bin("pdks-effect"), args, { cwd, env, reject: false, stripFinalNewline: false })

const run = (cwd: string, ...args: Array<string>) => start(cwd, ["run", "--engine", "embedded", ...args])

const call = (name: string, args = {}) => ({ type: "CallCapability", name, args })
const sh = (command: string) => call("shell.run", { command })
const withSteps = (...steps) => vaultProject({ "p.json": { type: "Pipeline", steps } })

it("runs the smallest pipeline, saved with a BOM and CRLF, where there is no config", async () => {
  const root = project({ "p é.json": '\uFEFF{"type":"Pipeline","steps":[{"type":"Step","name":"start"}]}\r\n' })
  const { exitCode, stdout } = await run(root, "p é.json", "input.text=a=b\n\\\u001b", "input.Z=")
  expect([exitCode, stdout.replace(/[0-9a-f]{64}/, "HASH")]).toEqual([
    0,
    "current_node: start\nexecuted_node_count: 1\noutput.Z: \noutput.text: a=b\\n\\\\\\u001b\nreplay_log_hash: HASH\nstatus: Succeeded\n"
  ])
})

it("prints the same bytes in two folders, whatever the log, the engine's path and the locale", async () => {
  const steps = [call("file.write", { path: "a", content: "1" }), call("changes.check"), sh("pwd; pwd -P")]
  const [first, second, link] = [commitAll(withSteps(...steps)), commitAll(withSteps(...steps)), join(project(), "l")]
  symlinkSync(second, link)
  const one = await run(first, "p.json")
  const args = ["run", "p.json", "--root", link, "--log", "run.jsonl", "--executable", bin("pdks-embedded")]
  const two = await start(second, args, { LC_ALL: "tr_TR.UTF-8", TZ: "Asia/Seoul" })
  expect(one.stdout).toContain("output.stdout: <root>\\n<root>\\n\n")
  expect([two.stdout, two.stderr]).toEqual([one.stdout, "pdks-effect: engine: pdks\n"])
  const hash = /replay_log_hash: (.*)/.exec(one.stdout)[1]
  expect((await start(second, ["replay", "run.jsonl", "--expect", hash])).exitCode).toBe(0)
})

it("has an exit status for each ending", async () => {
  expect(await run(withSteps(sh("echo no >&2; exit 2")), "p.json")).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining("error: the command exited with status 2: no\n")
  })
  expect((await run(withSteps(sh("rm -r vault")), "p.json")).exitCode).toBe(2)
  expect((await start(withSteps(sh("true")), ["run", "p.json", "--executable", stub("exit 1")])).exitCode).toBe(3)
  expect(await run(withSteps({ type: "Suspend", reason: "review" }), "p.json")).toMatchObject({
    exitCode: 4,
    stdout: expect.stringContaining("status: Suspended\nsuspend_reason: review\n")
  })
})

it("resumes at once after SIGKILL in the middle of an action", async () => {
  const root = withSteps(sh("printf a >> n"), sh("printf b >> n; kill -9 $PPID"), sh("printf c >> n"))
  expect((await run(root, "p.json", "--log", "log")).signal).toBe("SIGKILL")
  expect(existsSync(join(root, "log.lock"))).toBe(true)
  const { exitCode, stdout } = await run(root, "p.json", "--log", "log", "--resume")
  expect([exitCode, readFileSync(join(root, "n"), "utf8")]).toEqual([5, "ab"])
  expect(stdout).toContain("status: Interrupted\n")
})

it.runIf(process.platform === "linux")("shows each step's progress on a terminal", async () => {
  const cwd = withSteps({ type: "Step", name: "a\nb" }, sh("true"), sh("false"))
  const command = '"$CLI" run p.json --engine embedded >/dev/null'
  const { stdout } = await execa("script", ["-qc", command, "/dev/null"], {
    cwd,
    env: { CLI: bin("pdks-effect") },
    reject: false
  })
  expect(stdout.match(/^\[.*/gm).map((line) => line.replace(/[\d.]+ s$/, "N s"))).toEqual([
    "[1] a\\nb: Succeeded",
    "[2] shell.run: Started",
    "[2] shell.run: Succeeded in N s",
    "[3] shell.run: Started",
    "[3] shell.run: Failed in N s"
  ])
})

it("judges what a killed transaction left, and goes on once it is undone", async () => {
  const forge = 'if [ ! -e "$ONCE" ]; then touch "$ONCE"; mkdir vault; echo x > vault/key; kill -9 $PPID; fi'
  const root = vaultProject({
    "p.json": { type: "Pipeline", steps: [{ ...sh(". ./forge"), safeToRepeat: true }] },
    forge
  })
  const env = { POLYDEUKES_STORE: project(), ONCE: join(project(), "once") }
  const args = ["run", "p.json", "--engine", "embedded", "--transaction", "--log", "log"]
  expect((await start(root, args, env)).signal).toBe("SIGKILL")
  expect(await start(root, [...args, "--resume"], env)).toMatchObject({
    exitCode: 3,
    stdout: expect.stringContaining("recover")
  })
  const log = readFileSync(join(root, "log"), "utf8")
  expect((await start(root, ["recover", "--undo"], env)).exitCode).toBe(0)
  expect([readFileSync(join(root, "log"), "utf8"), existsSync(join(root, "vault"))]).toEqual([log, false])
  expect((await start(root, [...args, "--resume"], env)).exitCode).toBe(0)
})

it("refuses a second process on the same log", async () => {
  const root = withSteps(sh('"$CLI" run p.json --log log --resume 2>&1; echo "exit $?"'))
  const { stdout } = await start(root, ["run", "p.json", "--log", "log"], { CLI: bin("pdks-effect") })
  expect(stdout).toMatch(/log is being written by process \d+.*exit 3/)
})

it.each([
  [["gone.json"], "cannot read gone.json"],
  [["polydeukes.config.yaml"], "is not JSON"],
  [["p.json", "text=1"], "input.key=value"],
  [["p.json", "input.a=1", "input.a=2"], "given twice"],
  [["p.json", "--providers", "gone"], "provider folder gone"],
  [["p.json", "--resume"], "--resume needs --log"],
  [["p.json", "--log", "log", "--retry-failed"], "--retry-failed needs --resume"],
  [["p.json", "--log", "p.json"], "not a replay log"]
])("run %j is one line and status 3, before any step", async (args, complaint) => {
  const root = withSteps(sh("touch ran"))
  const { exitCode, stdout, stderr } = await run(root, ...args)
  expect([exitCode, stdout, stderr.split("\n").length, existsSync(join(root, "ran"))]).toEqual([3, "", 2, false])
  expect(stderr).toContain(complaint)
})

it("lists and calls a provider's capabilities", async () => {
  const providers = ["--providers", resolve("test/fixtures/pipeline/providers")]
  const root = withSteps(call("demo.greet", { who: { from: "name" } }))
  const { stdout } = await start(root, ["capabilities", ...providers])
  expect(stdout.match(/^[\w.]+/gm).join(" ")).toBe(
    "changes.check demo.crash demo.greet demo.print file.delete file.write memory.search shell.run"
  )
  expect(stdout).toContain("demo.greet(who) -> greeting  Greets someone.\n")
  expect((await run(root, "p.json", "input.name=you", ...providers)).stdout).toContain("output.greeting: hello you\n")
  expect((await start(root, ["capabilities", "--providers", "gone"])).exitCode).toBe(3)
})
