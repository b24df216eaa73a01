// How the executable starts: which code it loads for an event, and the bytecode that it saves.
import { spawnSync } from "node:child_process"
import { chownSync, cpSync, mkdirSync, readdirSync, rmSync, statSync, truncateSync } from "node:fs"
import { expect, it } from "vitest"
import { guessCall } from "../../src/bin/start/guessCall.js"
import { project } from "../support/project.js"

const guessFor = (tool_input, hook_event_name = "PreToolUse") =>
  guessCall(JSON.stringify({ hook_event_name, tool_input }))

it.each(["git log -3", "ls missing 2>&1 | head", "cat a > /dev/null", "grep -E 'npm|node =>x' a", "cd go && ls"])(
  "takes %s for a read",
  (command) => expect(guessFor({ command })).toBe("before-read")
)

it.each(["npm test", "cd app && git commit -m x", "echo a >> b", "cat a >./b"])("takes %s for no read", (command) =>
  expect(guessFor({ command })).toBe("before-command")
)

it("tells tools and events apart", () => {
  const guesses = [guessFor({ file_path: "a" }), guessFor({ content: "" }), guessFor({ new_string: "" }, "PostToolUse")]
  expect([...guesses, guessFor(undefined, "Stop"), guessCall("{")]).toEqual([
    "before-read",
    "before-write",
    "after-write",
    "other",
    "other"
  ])
})

it("saves its bytecode in the first three runs, and again if the file was cut short", () => {
  const folder = project()
  cpSync("dist/bin", folder, { recursive: true, filter: (path) => !path.includes(".bytecode") })
  const bytecode = () => `${folder}/${readdirSync(folder).find((name) => name.endsWith(".bytecode"))}`
  const run = () => {
    expect(spawnSync(process.execPath, [`${folder}/pdks-effect.cjs`, "--version"]).status).toBe(0)
    return statSync(bytecode()).ctimeMs
  }
  expect(new Set([run(), run(), run(), run()]).size).toBe(3)
  for (const size of [1000, 0]) {
    truncateSync(bytecode(), size)
    run()
    expect(statSync(bytecode()).size).toBeGreaterThan(1000)
  }
})

const installed = () => {
  const [bin, store] = [`${project()}/node_modules/polydeukes-effect/dist/bin`, project()]
  cpSync("dist/bin", bin, { recursive: true, filter: (path) => !path.includes(".bytecode") })
  const env = { ...process.env, POLYDEUKES_STORE: store }
  const run = () => {
    expect(spawnSync(process.execPath, [`${bin}/pdks-effect.cjs`, "--version"], { env }).status).toBe(0)
    return readdirSync(`${store}/bin`).map((name) => `${store}/bin/${name}`)
  }
  return { bin, run }
}

it("saves an installed package's bytecode in the store, where no rule takes it for a command's change", () => {
  const { bin, run } = installed()
  const shipped = readdirSync(bin)
  expect(run()).toEqual([expect.stringMatching(/\.bytecode$/)])
  expect(readdirSync(bin)).toEqual(shipped)
})

it("leaves no draft if a save fails", () => {
  const { run } = installed()
  const [file] = run()
  rmSync(file)
  mkdirSync(file)
  expect(run()).toEqual([file])
})

it.runIf(process.getuid() === 0)("does not run another user's bytecode", () => {
  const { run } = installed()
  const [file] = [run(), run(), run()][2]
  chownSync(file, 1234, 1234)
  run()
  expect(statSync(file).uid).toBe(0)
})
