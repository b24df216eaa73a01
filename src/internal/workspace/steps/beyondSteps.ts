// Refuses a command whose steps could not judge its commits or save what it deletes, or that adds another worktree's
// secrets to git. The judge cannot, because it sees only one root, and neither the steps nor their limits.
import { posix } from "node:path"
import type { Finding } from "../../../Verdict.js"
import type { CovenantInput } from "../../../CovenantInput.js"
import { Fault } from "../../core/fault.js"
import type { Projects } from "../../engine/adapter/projects.js"
import { lossesOf } from "../../engine/commands/irreversible/deletions.js"
import { worktreesOf } from "../../engine/commands/worktrees.js"
import { stagedSecrets } from "../../engine/secrets/staging.js"
import { readablePath } from "../snapshot/paths.js"
import { someOf } from "./account.js"
import type { Reached } from "../transaction/reach.js"
import { type PlacedCommand, placedCommands } from "./commands.js"
import { projectAt } from "./secrets.js"
import { clearsAndRemovesWorktree, otherRootsOf, programsOf, whyCommitsGoUnjudged } from "./worktrees.js"

/** Gives a finding for each `irreversible` rule that has no exception for this `id`. */
const asIrreversible = (projects: Projects, root: string, id: string, why: string): Array<Finding> => {
  const { rules } = projects(root).config()
  // The judge refuses every command while the config does not load.
  return (rules instanceof Fault ? [] : rules)
    .filter((rule) => rule.kind === "irreversible" && rule.blocks && !rule.except.includes(id))
    .map((rule) => ({ rule: rule.id, level: "block", message: `this command cannot be undone: ${why} [${id}]` }))
}

/** The judge knows only the secret files in its own root. */
const secretsStagedIn = (
  projects: Projects,
  root: string,
  other: string,
  commands: ReadonlyArray<PlacedCommand>
): Array<Finding> => {
  const { config, secrets } = projectAt(projects, other)
  const { rules } = config()
  return (rules instanceof Fault ? [] : rules).flatMap((rule) => {
    if (rule.kind !== "secret" || !rule.blocks) return []
    secrets().refresh()
    return stagedSecrets(commands.flatMap(programsOf), other, rule, secrets()).map(({ path, message }) => ({
      rule: rule.id,
      level: "block",
      path: posix.relative(root, `${other}/${path}`),
      message
    }))
  })
}

/** For a command that gets no step in other worktrees. The judge lets it delete there, as if it did. */
const withoutSteps = (projects: Projects, root: string, input: CovenantInput): Array<Finding> => {
  const commands = placedCommands(root, input)
  if (commands.length === 0 || worktreesOf(root).length < 2) return []
  const ids = commands
    .flatMap(programsOf)
    .flatMap((program) => (lossesOf(root, program).length > 0 ? [] : lossesOf(root, program, false)))
    .map(({ id }) => id)
  const why = "it deletes in another worktree, where nothing is saved first; instead: ask the user to delete it"
  return [
    ...[...new Set(ids)].flatMap((id) => asIrreversible(projects, root, id, why)),
    ...otherRootsOf(root, commands).flatMap((other) => secretsStagedIn(projects, root, other, commands))
  ]
}

/** `reach` is empty if the input's commands get no step. */
export const beyondSteps = (
  projects: Projects,
  root: string,
  input: CovenantInput,
  reach: ReadonlyArray<Reached>
): Array<Finding> => {
  if (reach.length === 0) return withoutSteps(projects, root, input)
  const commands = placedCommands(root, input)
  const findings = reach.slice(1).flatMap((other) => secretsStagedIn(projects, root, other.root, commands))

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
