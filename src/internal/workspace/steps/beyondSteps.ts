// Refuses a command whose steps could not judge its commits, or could not save what it deletes. Only the guard knows
// that, because the judge sees neither the steps nor their limits.
import { posix } from "node:path"
import type { Finding } from "../../../Verdict.js"
import { Fault } from "../../core/fault.js"
import type { Projects } from "../../engine/adapter/projects.js"
import { readablePath } from "../../workspace/snapshot/paths.js"
import { someOf } from "../../workspace/steps/account.js"
import { placedCommands } from "../../workspace/steps/commands.js"
import type { Proposal } from "../../workspace/steps/proposal.js"
import { clearsAndRemovesWorktree, whyCommitsGoUnjudged } from "../../workspace/steps/worktrees.js"

/** Gives a finding for each `irreversible` rule that has no exception for this `id`. */
const asIrreversible = (projects: Projects, root: string, id: string, why: string): Array<Finding> => {
  const { rules } = projects(root).config()
  // The judge refuses every command while the config does not load.
  return (rules instanceof Fault ? [] : rules)
    .filter((rule) => rule.kind === "irreversible" && rule.blocks && !rule.except.includes(id))
    .map((rule) => ({ rule: rule.id, level: "block", message: `this command cannot be undone: ${why} [${id}]` }))
}

export const beyondSteps = (projects: Projects, { input, kind, planned, reach }: Proposal): Array<Finding> => {
  const { root } = planned.plan
  const commands = kind === "command" ? placedCommands(root, input) : []
  const findings: Array<Finding> = []

  const [message] = commands.flatMap((each) => whyCommitsGoUnjudged(root, each) ?? [])
  if (message !== undefined) findings.push({ rule: "worktree-commit", level: "block", message })

  if (commands.some((each) => clearsAndRemovesWorktree(root, each))) {
    const why =
      "no history is kept of work that is discarded in a worktree which then goes; instead: run these as two commands"
    findings.push(...asIrreversible(projects, root, "git-remove-worktree", why))
  }

  const unsaved = reach.flatMap((each) => each.unsaved.map((path) => `${each.root}/${readablePath(path)}`))
  if (unsaved.length > 0) {
    const paths = someOf(unsaved.map((path) => posix.relative(root, path)))
    const why = `it deletes more than the history can keep a copy of (${paths}); instead: ask the user to delete it`
    findings.push(...asIrreversible(projects, root, "delete-large", why))
  }
  return findings
}
