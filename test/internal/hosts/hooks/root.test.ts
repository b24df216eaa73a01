import { expect, it } from "vitest"
import { claude } from "../../../../src/internal/hosts/hooks/claude/host.js"
import type { Before, Event } from "../../../../src/internal/hosts/hooks/events.js"
import { rootsOfCall } from "../../../../src/internal/hosts/hooks/root.js"
import { commitAll, git, vaultProject } from "../../../support/project.js"

it("finds the roots of a command that changes its folder", () => {
  const [started, other] = [commitAll(vaultProject()), vaultProject()]
  git(started, "worktree", "add", "--quiet", "trees/work")
  const rootsOf = (command: string, cwd = started) => {
    const call = { tool_use_id: "1", tool_name: "Bash", tool_input: { command } }
    const event = claude.read({ hook_event_name: "PreToolUse", session_id: "s", cwd, ...call }) as Event & Before
    return rootsOfCall({ event, started }, event.call)
  }
  const work = `${started}/trees/work`
  expect(rootsOf("cd trees/work && make")).toEqual([work, started])
  expect(rootsOf(`cd trees/work && make && cd '${other}' && make`)).toEqual([started, work])
  expect(rootsOf(`cd '${other}' && make`)).toEqual([started])
  expect(rootsOf("cd / && make > /tmp/out", work)).toEqual([work])
  expect(rootsOf("cp a ../../a", work)).toEqual([work, started])
})
