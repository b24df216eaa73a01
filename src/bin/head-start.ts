// The entry of the bundle that begins a hook's look at the files, before Effect is loaded.
import { withHeadStart } from "../internal/hosts/hooks/headStart.js"
import { nearestRoot } from "../internal/hosts/hooks/root.js"
import type { Comparer } from "../internal/workspace/snapshot/stamps.js"

export const begin = (input: string): Comparer | undefined => {
  const { cwd, hook_event_name: event } = JSON.parse(input) as { cwd: string; hook_event_name: string }
  const root = nearestRoot(cwd)
  return root === undefined ? undefined : withHeadStart(root, event !== "PreToolUse")
}
