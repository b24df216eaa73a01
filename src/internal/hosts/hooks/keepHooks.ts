// An agent must not be able to turn its guard off. Nor may it turn off another agent's. Any other change to the
// settings is allowed.
import type * as Covenant from "../../../Covenant.js"
import type { CovenantInput } from "../../../CovenantInput.js"
import type { Finding } from "../../../Verdict.js"
import type { FileChange } from "../../core/request.js"
import { type Fields, isObject } from "../../core/values.js"
import { writesOf } from "../../workspace/steps/commands.js"
import { changesIn } from "../../workspace/steps/write.js"
import { withOwnFindings } from "../../workspace/steps/ownFindings.js"
import { ourHooksIn, parseSettings } from "./hookSettings.js"
import { everySettingsFile } from "./hosts.js"

const rule = "agent-hooks"

/** These variables decide what a hook's command runs, and where it keeps its checkpoints. */
const steeringVariables = (settings: Fields | undefined): Array<string> =>
  Object.entries(isObject(settings?.env) ? settings.env : {})
    .filter(([name]) =>
      /^(POLYDEUKES_|CLAUDE_CODE_(SHELL_PREFIX|SIMPLE)$|CLAUDE_PROJECT_DIR$|NODE_OPTIONS$)/.test(name)
    )
    .map(String)

export const disablesHooks = (settings: Fields | undefined): boolean => Boolean(settings?.disableAllHooks)

const switchesInToml = (text: string = ""): number =>
  (
    text.match(
      /\b(codex_)?hooks["']?\s*=\s*false|^\s*\[hooks\.state|\bhooks\.state\b|trust_level\s*=\s*["']untrusted/gm
    ) ?? []
  ).length

const weakens = ({ path, pre, post }: FileChange): boolean => {
  if (path.endsWith(".toml")) return switchesInToml(post) > switchesInToml(pre)
  const [before, after] = [parseSettings(pre), parseSettings(post)]
  return (
    ourHooksIn(before).some((hook) => !ourHooksIn(after).includes(hook)) ||
    (disablesHooks(after) && !disablesHooks(before)) ||
    steeringVariables(after).some((variable) => !steeringVariables(before).includes(variable))
  )
}

const isSettingsFile = (settingsFiles: ReadonlyArray<string>, path: string): boolean =>
  settingsFiles.some((name) => `/${path.toLowerCase()}`.endsWith(`/${name}`))

const findingsIn = (root: string, usersFiles: ReadonlyArray<string>, input: CovenantInput): Array<Finding> => {
  const weakened = changesIn(input).filter(
    (change) => isSettingsFile(everySettingsFile, change.path) && weakens(change)
  )
  // What a command does outside the root is not judged afterwards.
  const outside = writesOf(root, input).filter(
    ({ path }) => isSettingsFile(usersFiles, path) && !path.startsWith(`${root}/`)
  )
  return [
    ...weakened.map(({ path }) => ({
      path,
      message: "this change would turn off or alter the guard's hooks, which only a person may do"
    })),
    ...outside.map(({ path }) => ({
      path,
      message:
        "a command may not write the user's own settings, which can turn off the guard's hooks; edit the file with a tool instead"
    }))
  ].map((finding) => ({ rule, level: "block", ...finding }))
}

/**
 * The judge, with one more rule. `root` is a real path. `usersFiles` names the running agent's settings files, which it
 * also reads from outside the project.
 */
export const keepingHooks = (
  covenant: Covenant.Service,
  root: string,
  usersFiles: ReadonlyArray<string> = []
): Covenant.Service => withOwnFindings(covenant, (input) => findingsIn(root, usersFiles, input))
