import { execa } from "execa"
import { chmodSync, existsSync, readFileSync, symlinkSync } from "node:fs"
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
const blocked = [2, "Blocked (engine: embedded): staged-write would modify protected path vault/a"]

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

describe("check and search", () => {
  it("check reads JSON with a BOM, and --json prints the encoded result", async () => {
    const input = `\uFEFF${JSON.stringify(inputOf(create("vault/a")), null, 1).replaceAll("\n", "\r\n")}`
    const [status, output] = await cli(vaultProject(), ["check", "-", "--json"], { input })
    expect([status, JSON.parse(output)]).toEqual([
      2,
      { _tag: "Blocked", reason: "write would modify protected path vault/a\n", engine: "embedded" }
    ])
  })

  it("a file's name cannot drive the terminal", async () => {
    const [, output] = await cli(vaultProject({ input: inputOf(create("vault/\r\x1b[2J")) }), ["check", "input"])
    expect(output).toContain("vault/\\u000d\\u001b[2J")
  })

  it("search lists hits, and exits 3 only when it could not search", async () => {
    const root = project({
      "polydeukes.config.yaml": { memory: { include: ["*.md"] } },
      "a.md": "# Git\n## Push\nno --force\n"
    })
    expect(await cli(root, ["search", "--limit", "1", "--", "--force"])).toEqual([
      0,
      "Found 1 (engine: embedded)\na#push  Git › Push  (stable, unverified)"
    ])
    expect(await cli(root, ["search", "zebra", "--json"])).toEqual([0, '{"_tag":"Empty","engine":"embedded"}'])
    expect(await cli(vaultProject(), ["search", "a"])).toEqual([
      3,
      expect.stringMatching(/^Unavailable \(engine: embedded\)/)
    ])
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

  it("an interrupted check does not exit 0", async () => {
    const root = vaultProject()
    const running = start(root, args, { pdks: stub(`: > started; exec ${findOnPath("sleep")} 600`) })
    await vi.waitUntil(() => existsSync(join(root, "started")), 60_000)
    running.kill("SIGTERM")
    expect((await running).exitCode).toBe(130)
  })
})

describe("init and doctor", () => {
  it("init writes a config that works, and overwrites nothing", async () => {
    const root = project()
    expect(await cli(root, ["doctor"])).toEqual([3, expect.stringContaining("run pdks-effect init")])
    expect((await cli(root, ["init"]))[0]).toBe(0)
    expect(await cli(root, ["doctor"])).toEqual([0, expect.stringMatching(/^(ok .*\n?){4}$/)])
    const conflict = await cli(root, ["diff", "--file", "-"], { input: newFileDiff("a", "<<<<<<< HEAD") })
    expect(conflict).toEqual([0, expect.stringContaining("conflict marker")])

    const other = project({ "polydeukes.config.json": "{}" })
    expect(await cli(other, ["init"])).toEqual([3, expect.stringContaining("already exists")])
    expect([
      readFileSync(join(other, "polydeukes.config.json"), "utf8"),
      existsSync(join(other, "polydeukes.config.yaml"))
    ]).toEqual(["{}", false])
  })

  it("doctor blames a broken config, root or deadline on itself alone", async () => {
    const root = project({ "polydeukes.config.yaml": "protectedPath: [vault]\n" })
    expect(await cli(root, ["doctor"])).toEqual([3, expect.stringMatching(/^problem config.*\n.*\nok +unattended/m)])
    expect(await cli(root, ["doctor", "--root", "gone"])).toEqual([3, expect.stringMatching(/→ correct --root$/)])
    expect(await cli(root, ["doctor", "--timeout", "0"])).toEqual([3, expect.stringMatching(/→ raise --timeout$/)])
  })

  it("doctor in a subfolder points to --root, once", async () => {
    const [status, output] = await cli(join(vaultProject({ "src/a": "" }), "src"), ["doctor"])
    expect([status, output.match(/^problem|--root/gm)]).toEqual([3, ["problem", "--root"]])
  })

  it.each([
    ["secrets/**", 3, /^problem config: .*'secrets\/\*\*' is taken literally/m],
    ["my secrets", 0, /^note +config: no shell command .*'my secrets'/m],
    ["app/[id]", 0, /config: loads\nok +unattended/]
  ])("doctor says what the entry %j does not protect", async (entry, status, finding) => {
    const root = project({ "polydeukes.config.yaml": `\uFEFFprotectedPaths:\r\n  - "${entry}"\r\n` })
    expect(await cli(root, ["doctor"])).toEqual([status, expect.stringMatching(finding)])
  })

  it("doctor finds an old pdks without its memory extension", async () => {
    const pdks = stub(
      `case "$*" in *--unattended*) echo usage >&2; exit 2;; memory*) echo no pdks-memory >&2; exit 2;; esac`
    )
    const [status, output] = await cli(vaultProject(), ["doctor", "--json"], { pdks })
    expect([status, JSON.parse(output).findings]).toMatchObject([
      3,
      [
        { check: "engine", state: "ok", detail: `pdks at ${pdks}` },
        { check: "config", state: "ok" },
        { check: "unattended", state: "problem", advice: expect.stringContaining("upgrade pdks") },
        { check: "memory", state: "problem", advice: expect.stringContaining("install pdks-memory") }
      ]
    ])
  })
})

it("--help lists the commands in plain text", async () => {
  expect(await cli(".", ["--help"])).toEqual([0, expect.stringMatching(/^ {2}doctor +Check the engine/m)])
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
