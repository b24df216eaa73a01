import { expect, it } from "vitest"
import { mayOnlyRead } from "../../src/bin/start/mayOnlyRead.js"

const guessFor = (tool_input) => mayOnlyRead(JSON.stringify({ hook_event_name: "PreToolUse", tool_input }))

it.each(["git log -3", "ls missing 2>&1 | head", "cat a > /dev/null", "grep -E 'npm|node =>x' a", "cd go && ls"])(
  "offers %s to the small bundle",
  (command) => expect(guessFor({ command })).toBe(true)
)

it.each(["npm test", "cd app && git commit -m x", "echo a >> b", "cat a >./b"])("does not offer it %s", (command) =>
  expect(guessFor({ command })).toBe(false)
)

it("offers it a read tool, and no write tool", () => {
  const inputs = [{ file_path: "a" }, { file_path: "a", content: "" }, { file_path: "a", new_string: "" }]
  expect(inputs.map(guessFor)).toEqual([true, false, false])
})
