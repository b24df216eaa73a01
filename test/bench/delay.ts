// The delay that a person feels at each call of an agent, through the hooks and `exec`, among 30,000 files.
import { strictEqual } from "node:assert"
import { execFileSync } from "node:child_process"
import { appendFileSync } from "node:fs"
import { resolve } from "node:path"
import { atMost, interleaved, ms, note } from "./measure.js"
import { cli, editedFile, git, makeTree } from "./trees.js"
import { emptyFolder } from "./workloads.js"

const root = await makeTree(30_000)
const env = { PATH: process.env.PATH, HOME: emptyFolder(), POLYDEUKES_STORE: process.env.POLYDEUKES_STORE }
const node = (args: Array<string>, input = "") =>
  execFileSync(process.execPath, args, { cwd: root, env, input, encoding: "utf8" })

let calls = 0
const payload = (event: string, tool: string, input: object) =>
  JSON.stringify({
    session_id: "bench",
    cwd: root,
    hook_event_name: event,
    tool_name: tool,
    tool_input: input,
    tool_use_id: `call-${calls}`,
    ...(event === "PostToolUse" && { tool_response: { stdout: "", stderr: "" } })
  })

/** A hook that prints nothing has let the call pass, so the figure is of the whole work. */
const hook = (args: Array<string>, input: string) => strictEqual(node(args, input), "")
const ours = [cli, "hook", "claude"]
const peer = [resolve("node_modules/cc-safety-net/dist/bin/cc-safety-net.js"), "hook", "--coding-cli"]

const before = (args: Array<string>, command: string) => () => {
  calls++
  hook(args, payload("PreToolUse", "Bash", { command }))
}

const pair = (tool: string, input: () => object, act: () => void) => () => {
  calls++
  hook(ours, payload("PreToolUse", tool, input()))
  act()
  hook(ours, payload("PostToolUse", tool, input()))
}

const edit = `echo '// more' >> ${editedFile}`
const newFile = () => `${root}/package0/new${calls}.ts`

const reading = await interleaved(
  {
    ours: before(ours, "git log -3"),
    peer: before(peer, "git log -3"),
    pair: pair(
      "Bash",
      () => ({ command: "git log -3" }),
      () => {}
    ),
    write: pair(
      "Write",
      () => ({ file_path: newFile(), content: "new\n" }),
      () => appendFileSync(newFile(), "new\n")
    )
  },
  { rounds: 25 }
)
atMost("the hook before a command that only reads, against cc-safety-net", 1.2, reading.ours, reading.peer)
note("both hooks around that command, with Node's starts", ms(reading.pair))
note("both hooks around a write tool, with Node's starts", ms(reading.write))

const editing = await interleaved(
  {
    status: () => git(root, "status"),
    start: () => node(["--eval", ""]),
    exec: () => node([cli, "exec", edit]),
    hooks: pair(
      "Bash",
      () => ({ command: edit }),
      () => appendFileSync(`${root}/${editedFile}`, "// more\n")
    )
  },
  { rounds: 15 }
)
atMost("a small edit through exec, less Node's start", 6, editing.exec - editing.start, editing.status)
atMost("a small edit between two hooks, less Node's starts", 6, editing.hooks - 2 * editing.start, editing.status)
note("one start of Node", ms(editing.start))
