// Most calls only read, and loading Effect takes longer than judging one of them. So the command line asks this file
// first, which loads no Effect. It asks the same judge as `before`, and leaves all but the plainest yes to `before`.
import { resolve } from "node:path"
import { Fault } from "../../core/fault.js"
import type { Fields } from "../../core/values.js"
import { makeConfigs } from "../../engine/adapter/configs.js"
import { makeFullJudge } from "../../engine/adapter/embedded.js"
import { readsTranscript } from "../../engine/config/readsTranscript.js"
import { claimsOf, withSpellingsOfRules } from "../../engine/rules/claims.js"
import { deadlineIn } from "../../engine/runtime/deadline.js"
import { findOnPath } from "../../pdks/executables.js"
import { provesOnlyReading, withConfigReadable } from "../../workspace/steps/commands.js"
import { guardsRead } from "../../engine/secrets/secrets.js"
import { realPlace } from "../../workspace/service/files.js"
import { printedSecrets } from "../shared/printedSecrets.js"
import { commandInput, type Event, type Host } from "./events.js"
import { nearestRoot, rootsOfCall } from "./root.js"

/** A check that takes longer than this is left to `before`, which has the real deadline. */
const patienceMs = 2000

const isPlainRead = (host: Host, root: string, { agentType, cwd }: Event, tool: string, command: string): boolean => {
  const input = { ...commandInput(tool, command), ...(agentType !== undefined && { actor: { agentType } }) }
  // A subfolder may have other names, which `before` finds and judges too.
  if (realPlace(cwd) !== root || findOnPath("pdks") !== undefined || !provesOnlyReading(root, input)) return false
  const [configs, deadline] = [makeConfigs(), deadlineIn(patienceMs)]
  const { config } = configs.load(root, undefined, deadline)
  if (config instanceof Fault || readsTranscript(config)) return false
  if (withSpellingsOfRules(command, claimsOf(config)) !== command) return false
  if (printedSecrets(configs.projects, root, input, host.showsFailures).length > 0) return false

  const judge = makeFullJudge(configs)
  const isClean = (dryRun: boolean): boolean => {
    const check = { enforce: "block", input: withConfigReadable(root, input, true) } as const
    const outcome = judge(check, { root, env: process.env, now: Date.now, deadline, dryRun })
    return outcome._tag === "Upheld" && outcome.advisories === "" && outcome.findings.length === 0
  }
  // The dry run keeps a call that is left to `before` from being counted twice in the telemetry.
  return isClean(true) && isClean(false)
}

/** Whether the event is that of a call which may run, with nothing to say or to save first. It may throw. */
export const passesAtOnce = (host: Host, payload: Fields, startedIn: string): boolean => {
  const event = host.read(payload)
  if (event?._tag !== "Before") return false
  const { action, tool } = event.call
  if (action._tag === "Harmless") return true
  const [root] = rootsOfCall({ event, started: nearestRoot(startedIn) }, event.call)
  if (action._tag === "Read") return !guardsRead(makeConfigs().projects, root, resolve(event.cwd, action.path))
  return action._tag === "Command" && isPlainRead(host, root, event, tool, action.command)
}
