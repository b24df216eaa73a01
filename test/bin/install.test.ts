import { execa } from "execa"
import { mkdirSync, symlinkSync } from "node:fs"
import { describe, expect, it } from "vitest"
import { bin } from "../support/calls.js"
import { project, vaultProject, write } from "../support/project.js"
import { env, exists, read, sh } from "../Transaction/support.js"

const options = (cwd: string, store: string) => ({
  cwd,
  env: { ...env, POLYDEUKES_STORE: store },
  extendEnv: false,
  reject: false
})

describe.each([
  ["claude", ".claude/settings.json"],
  ["codex", ".codex/hooks.json"]
])("install %s", (host, file) => {
  const setUp = (files = {}) => {
    const [root, store] = [vaultProject({ "sub/a": "", ...files }), project()]
    const cli = (...args: Array<string>) => execa(process.execPath, [bin("pdks-effect"), ...args], options(root, store))
    const fire = async (cwd = root) => {
      const { command } = JSON.parse(read(root, file)).hooks.PreToolUse.at(-1).hooks[0]
      const call = {
        hook_event_name: "PreToolUse",
        session_id: "s",
        tool_use_id: "c",
        cwd,
        tool_name: "Bash",
        tool_input: { command: `rm -r ${root}/vault` }
      }
      return (await execa("sh", ["-c", command], { ...options(cwd, store), input: JSON.stringify(call) })).stdout
    }
    return { root, store, cli, fire }
  }

  it("keeps what is there, can be run twice, and is taken back exactly by --remove", async () => {
    const own = {
      model: "x",
      hooks: { PreToolUse: [{ matcher: "Bash", hooks: [{ type: "command", command: "lint" }] }] }
    }
    const text = `${JSON.stringify(own, null, 4)}\n`.replaceAll("\n", "\r\n")
    const { root, cli } = setUp({ [file]: text })
    expect((await cli("install", host)).stdout).toMatch(/^Added the hooks[^]*trust the folder/)
    const installed = read(root, file)
    expect([(await cli("install", host)).stdout, read(root, file)]).toEqual([
      expect.stringContaining("already"),
      installed
    ])
    expect(JSON.parse(installed).hooks.PreToolUse).toMatchObject([
      own.hooks.PreToolUse[0],
      { hooks: [{ onFailure: "block" }] }
    ])
    await cli("install", host, "--remove")
    expect(read(root, file)).toBe(text)
  })

  it("leaves a file that it cannot read as it is", async () => {
    const { root, cli } = setUp({ [file]: "{ // mine" })
    expect([(await cli("install", host)).exitCode, read(root, file)]).toEqual([3, "{ // mine"])
  })

  it("names no path of this machine for a project's own copy, and works while node_modules is gone", async () => {
    const { root, cli, fire } = setUp()
    mkdirSync(`${root}/node_modules/.bin`, { recursive: true })
    symlinkSync(bin("pdks-effect"), `${root}/node_modules/.bin/pdks-effect`)
    await cli("install", host)
    expect([read(root, file).includes(process.cwd()), await fire(`${root}/sub`)]).toEqual([
      false,
      expect.stringContaining("deny")
    ])
    sh(root, "rm -r node_modules")
    expect(await fire()).toContain("protected path vault")
    await cli("install", host, "--remove")
    expect(exists(root, file)).toBe(false)
  })

  it("refuses calls for a teammate who has installed nothing, and keeps a spare copy once they have", async () => {
    const { root, store, cli, fire } = setUp()
    const installPackages = () =>
      sh(root, `mkdir -p node_modules/.bin; ln -s '${bin("pdks-effect")}' node_modules/.bin/pdks-effect`)
    installPackages()
    await cli("install", host)
    sh(root, `rm -r node_modules '${store}/bin'`)
    const { command } = JSON.parse(read(root, file)).hooks.Stop[0].hooks[0]
    const statusOf = async (hook_event_name: string) =>
      (await execa("sh", ["-c", command], { ...options(root, store), input: JSON.stringify({ hook_event_name }) }))
        .exitCode
    expect([await statusOf("PreToolUse"), await statusOf("Stop")]).toEqual([2, 1])
    installPackages()
    await fire()
    sh(root, "rm -r node_modules")
    expect(await fire()).toContain("protected path vault")
  })

  it("is checked by doctor", async () => {
    const { root, cli, fire } = setUp({ [file]: {} })
    const diagnosis = async () => /^.*hooks: .*/m.exec((await cli("doctor")).stdout)![0]
    expect(await diagnosis()).toMatch(/^note.*not guarded/)
    await cli("install", host)
    expect(await diagnosis()).toMatch(/^note.*never run/)
    await fire()
    expect(await diagnosis()).toMatch(/^ok.*last ran/)
    write(root, { [file]: read(root, file).replace('"Stop"', '"Other"') })
    expect(await diagnosis()).toMatch(/^problem.*lacks the guard's hooks for Stop/)
  })
})
