// Refuses a command whose output could show a secret in spite of masking. This file loads no Effect.
import type { CovenantInput } from "../../../CovenantInput.js"
import type { Finding } from "../../../Verdict.js"
import { Fault } from "../../core/fault.js"
import type { Projects } from "../../engine/adapter/projects.js"
import { whyUnmaskable } from "../../engine/secrets/unmaskable.js"
import { placedCommands } from "../../workspace/steps/commands.js"

export const printedSecrets = (
  projects: Projects,
  root: string,
  input: CovenantInput,
  showsFailures: boolean
): Array<Finding> => {
  const commands = placedCommands(root, input)
  if (commands.length === 0) return []
  const { config, secrets } = projects(root)
  const { rules } = config()
  // The judge refuses every command while the config does not load.
  if (rules instanceof Fault) return []
  return rules.flatMap((rule) => {
    if (rule.kind !== "secret" || !rule.blocks) return []
    const [message] = commands.flatMap((command) => whyUnmaskable(command, rule, secrets(), showsFailures) ?? [])
    return message === undefined ? [] : { rule: rule.id, level: "block", message }
  })
}
