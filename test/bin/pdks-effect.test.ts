import { execa } from "execa"
import { chmodSync, existsSync, symlinkSync } from "node:fs"
import { dirname, join } from "node:path"
import { describe, expect, it, vi } from "vitest"
import { findOnPath } from "../../src/internal/pdks/executables.js"
import { bin, create, inputOf, newFileDiff, stub } from "../support/calls.js"
import { commitAll, git, project, vaultProject, write } from "../support/project.js"

// A PATH that certainly has no pdks.
const tools = project()
symlinkSync(process.execPath, join(tools, "node"))
symlinkSync(findOnPath("git"), join(tools, "git"))

const start = (cwd: string, args: Array<string>, { input = "", pdks = undefined as string | undefined } = {}) =>
  execa(bin("pdks-effect"), args, {
    cwd,
    input,
    reject: false,
    env: { PATH: pdks ? `${dirname(pdks)}:${tools}` : tools }
  })

const cli = async (...args: Parameters<typeof start>) => {
  const { exitCode, stderr, stdout } = await start(...args)
  return [exitCode, stdout + stderr]
}

const upheld = [0, "Upheld (engine: embedded)"]
const blocked = [
  2,
  "Blocked (engine: embedded): 1 blocking\n\nvault/a  self-mod  staged-write would modify protected path vault/a"
]

describe("diff", () => {
  it("does not take a folder on stdin for an empty diff", async () => {
    const run = execa({ cwd: vaultProject(), reject: false })
    const ran = await run("sh", ["-c", '"$0" diff --file - --engine embedded < .', bin("pdks-effect")])
    expect(ran).toMatchObject({ exitCode: 3, stdout: expect.stringContaining("folder") })
  })

  it("judges the working tree, the index and a range", async () => {
    const root = commitAll(vaultProject())
    expect(await cli(root, ["diff"])).toEqual(upheld)
    write(root, { "vault/a": "" })
    expect(await cli(project(), ["--root", root, "diff"])).toEqual(blocked)
    expect(await cli(root, ["diff", "--staged"])).toEqual(upheld)
    git(root, "add", "vault")
    expect(await cli(root, ["diff", "--staged"])).toEqual(blocked)
    expect(await cli(commitAll(root), ["diff", "--range=HEAD~..HEAD"])).toEqual(blocked)
  })

  it("judges a patch from a file or stdin", async () => {
    const root = vaultProject({ "my é.patch": newFileDiff("vault/a") })
    expect(await cli(root, ["diff", "--file", "my é.patch"])).toEqual(blocked)
    expect(await cli(root, ["diff", "--file", "-"], { input: newFileDiff("vault/a") })).toEqual(blocked)
    expect((await cli(root, ["diff", "--file", "my é.patch", "--enforce", "advise"]))[0]).toBe(0)
  })

  it("as a pre-commit hook sees what `git commit --all` is about to record", () => {
    const root = commitAll(vaultProject({ "vault/a": "1", free: "1" }))
    write(root, {
      ".git/hooks/pre-commit": `#!/bin/sh\nexec '${bin("pdks-effect")}' diff --staged --engine embedded\n`,
      free: "2",
      "vault/a": "2"
    })
    chmodSync(join(root, ".git/hooks/pre-commit"), 0o755)
    expect(() => git(root, "commit", "--all", "--message=both")).toThrow("would modify protected path vault/a")
    expect(git(root, "commit", "--message=one", "free")).toContain("1 file changed")
  })
})

describe("check", () => {
  it("check reads JSON with a BOM, and --json prints the encoded result", async () => {
    const input = `\uFEFF${JSON.stringify(inputOf(create("vault/a")), null, 1).replaceAll("\n", "\r\n")}`
    const [status, output] = await cli(vaultProject(), ["check", "-", "--json"], { input })
    expect([status, JSON.parse(output)]).toEqual([
      2,
      {
        _tag: "Blocked",
        reason: "write would modify protected path vault/a\n",
        findings: [
          { rule: "self-mod", level: "block", message: "write would modify protected path vault/a", path: "vault/a" }
        ],
        engine: "embedded"
      }
    ])
  })

  it("a file's name cannot drive the terminal", async () => {
    const [, output] = await cli(vaultProject({ input: inputOf(create("vault/\r\x1b[2J")) }), ["check", "input"])
    expect(output).toContain("vault/\\r\\u001b[2J")
  })
})

describe("engines", () => {
  const args = ["diff", "--file", "-"]

  it("auto takes a pdks on PATH, and never falls back from it", async () => {
    const pdks = stub("exit 1")
    expect(await cli(vaultProject(), args, { pdks })).toEqual([
      3,
      `Unjudged (engine: pdks at ${pdks}): pdks exited with status 1`
    ])
    expect(await cli(vaultProject(), [...args, "--engine", "embedded"], { pdks })).toEqual(upheld)
    expect(await cli(vaultProject(), [...args, "--engine", "pdks"])).toEqual([
      3,
      expect.stringContaining("no pdks on PATH")
    ])
  })

  it.each(["SIGINT", "SIGTERM", "SIGHUP"] as const)("%s ends a check with 130", async (signal) => {
    const root = vaultProject()
    const running = start(root, args, { pdks: stub(`: > started; exec ${findOnPath("sleep")} 600`) })
    await vi.waitUntil(() => existsSync(join(root, "started")), 60_000)
    running.kill(signal)
    expect((await running).exitCode).toBe(130)
  })
})

describe("doctor", () => {
  it("points to init, and then finds nothing wrong", async () => {
    const root = project({ "docs/a.md": "# A" })
    expect(await cli(root, ["doctor"])).toEqual([3, expect.stringContaining("run pdks-effect init")])
    await cli(root, ["init"])
    expect(await cli(root, ["doctor"])).toEqual([0, expect.stringMatching(/^(ok .*\n?){4}$/)])
  })

  it.each([
    [{ languages: {} }, [], /→ delete the key 'languages'/],
    [{ memory: { include: ["notes/**/*.md"] } }, [], /^problem memory: .*there is no notes/m],
    [{}, ["--config-layer", "gone.yaml"], /^problem config: .*cannot read .*gone.yaml/m]
  ])("says what is wrong with %j %j", async (config, args, advice) => {
    const root = project({ "polydeukes.config.yaml": config })
    expect(await cli(root, ["doctor", ...args])).toEqual([3, expect.stringMatching(advice)])
  })

  it("doctor blames a broken config, root or deadline on itself alone", async () => {
    const root = project({ "polydeukes.config.yaml": "protectedPath: [vault]\n" })
    expect(await cli(root, ["doctor"])).toEqual([3, expect.stringMatching(/^problem config.*\n.*\nok +tool calls/m)])
    expect(await cli(root, ["doctor", "--root", "gone"])).toEqual([3, expect.stringMatching(/→ correct --root$/)])
    expect(await cli(root, ["doctor", "--timeout", "0"])).toEqual([3, expect.stringMatching(/→ raise --timeout$/)])
  })

  it("doctor in a subfolder points to --root, once", async () => {
    const [status, output] = await cli(join(vaultProject({ "src/a": "" }), "src"), ["doctor"])
    expect([status, output.match(/^problem|--root/gm)]).toEqual([3, ["problem", "--root"]])
  })

  it.each([
    ["secrets/**", 3, /^problem config: .*'secrets\/\*\*' is taken literally/m],
    ["my secrets", 0, /^note +config: .*'my secrets' has a space/m],
    ["app/[id]", 0, /config: loads\nnote +rules/]
  ])("doctor says what the entry %j does not protect", async (entry, status, finding) => {
    const root = project({ "polydeukes.config.yaml": `\uFEFFprotectedPaths:\r\n  - "${entry}"\r\n` })
    expect(await cli(root, ["doctor"])).toEqual([status, expect.stringMatching(finding)])
  })

  it("doctor finds an old pdks without its memory extension", async () => {
    const pdks = stub(
      `case "$*" in *--unattended*) echo usage >&2; exit 2;; memory*) echo no pdks-memory >&2; exit 2;; esac`
    )
    const root = project({ "polydeukes.config.yaml": { memory: { include: ["*.md"] } } })
    const [status, output] = await cli(root, ["doctor", "--json"], { pdks })
    expect([status, JSON.parse(output).findings]).toMatchObject([
      3,
      [
        { check: "engine", state: "ok", detail: `pdks at ${pdks}` },
        { check: "config", state: "ok" },
        { check: "rules", state: "note" },
        { check: "rules", state: "note" },
        { check: "unattended", state: "problem", advice: expect.stringContaining("upgrade pdks") },
        { check: "memory", state: "problem", advice: expect.stringContaining("install pdks-memory") }
      ]
    ])
  })
})

it("--help lists the commands in plain text", async () => {
  expect(await cli(".", ["--help"])).toEqual([0, expect.stringMatching(/^ {2}doctor +Check the engine/m)])
})

it("a switch takes true or false, and an option's value may be the name of a command", async () => {
  const cwd = project({ "run/polydeukes.config.yaml": "{}" })
  expect(await cli(cwd, ["--root", "run", "diff", "--file=-", "--json=false", "--staged=no"])).toEqual(upheld)
})

it("--completions prints a script that bash completes with", async () => {
  const [, script] = await cli(".", ["--completions", "bash"])
  const ask = 'COMP_WORDS=(pdks-effect diff --sta); COMP_CWORD=2; _pdks_effect; echo "${COMPREPLY[@]}"'
  expect((await execa("bash", ["-c", `${script}\n${ask}`])).stdout).toBe("--staged")
})

it("output that cannot be written is no success", async () => {
  const script = '"$0" diff --file /dev/null --engine embedded > /dev/full'
  const ran = await execa("sh", ["-c", script, bin("pdks-effect")], { cwd: vaultProject(), reject: false })
  expect(ran).toMatchObject({ exitCode: 3, stderr: expect.stringContaining("cannot write the output") })
})

it("a command that judges warns of a glob among the protected paths", async () => {
  const root = project({ "polydeukes.config.yaml": { protectedPaths: ["**/*.pem"] } })
  const { stdout, stderr } = await start(root, ["diff", "--file", "-"])
  expect([stdout, stderr]).toEqual([upheld[1], expect.stringContaining("rule add read-only '**/*.pem'")])
})

it("a command's --help shows a line that can be typed", async () => {
  expect(await cli(".", ["check", "--help"])).toEqual([
    0,
    expect.stringContaining("$ pdks-effect check [OPTIONS] <FILE>")
  ])
})

it.each([
  ["", "name a command"],
  ["dif", "no command dif"],
  ["diff --stagd", "no option --stagd"],
  ["diff --root", "--root needs a value"],
  ["diff --engine fast", "auto, pdks, embedded"],
  ["diff --staged --range a..b", "only one of"],
  ["diff --each-commit", "needs --range"],
  ["diff --json --format sarif", "only one of"],
  ["diff extra", "does not take 'extra'"],
  ["exec npm test", "put the whole command in quotes"],
  ["diff --root gone", "does not exist"],
  ["diff --file gone", "cannot read gone"],
  ["diff --file /dev/zero", "64 MiB"],
  ["diff", "not a git repository"],
  ["diff --file - --engine embedded --executable pdks", "runs no executable"],
  ["check", "FILE"],
  ["check polydeukes.config.yaml", "is not JSON"],
  ["search a --limit 0", "--limit needs a positive whole number"],
  ["diff --timeout 5s", "--timeout needs a number of seconds, not '5s'"],
  ["diff --file - --timeout 0.0", "deadline of 0"],
  ["init --root gone", "cannot write a config in gone"]
])("the mistake %j gets one line and exit 3", async (args, cause) => {
  const [status, output] = await cli(vaultProject(), args.split(" ").filter(Boolean))
  expect([status, output.split("\n")]).toEqual([3, [expect.stringContaining(cause)]])
})
