// Answers one event of a host. A host lets a call run when its hook crashes, so every fault becomes an answer here.
import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as Cause from "effect/Cause"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { resolve } from "node:path"
import { Covenant } from "../../../Covenant.js"
import { isUnjudged, type Unjudged } from "../../../Verdict.js"
import { attempt, Fault } from "../../core/fault.js"
import type { Fields } from "../../core/values.js"
import { crashed, invalidInput, timedOut } from "../../verbs/failures.js"
import { textOfFile } from "../../workspace/service/files.js"
import { onFiles } from "../../workspace/service/attempt.js"
import { refusalText } from "../shared/modelText.js"
import type { Settings } from "../shared/settings.js"
import { after } from "./after.js"
import { before } from "./before.js"
import { conversationIn } from "./conversation.js"
import type { Answer, Event, Host } from "./events.js"
import type { Hooked } from "./hooked.js"
import { ourHooksIn, parseSettings } from "./hookSettings.js"
import { disablesHooks } from "./keepHooks.js"
import { paragraphs } from "./payload.js"
import { nearestRoot } from "./root.js"
import { turnEnd } from "./turnEnd.js"
import { closeCalls } from "./unfinished.js"

export interface Answering {
  readonly host: Host
  /** Its root is the folder in which the agent was started. */
  readonly settings: Settings | Unjudged
  /** For the whole event. */
  readonly deadline: Duration.Duration
  readonly sentAt: number
  /** True if the hooks come from the project's settings file, so that editing the file could remove them. */
  readonly isInstalled: boolean
}

/** The host reloads its settings while it runs, before the hook after a command could undo a change to them. */
const settingsChanged = ({ host, settings }: Hooked, path: string, isInstalled: boolean): Answer => {
  const changed = parseSettings(textOfFile(path))
  const isHooksFile = isInstalled && resolve(path) === resolve(settings.check.repoRoot, host.hooksFile)
  const isOff = disablesHooks(changed) || (isHooksFile && ourHooksIn(changed).length < Object.keys(host.events).length)
  return isOff
    ? { refusal: "These settings would turn off the guard's hooks, so they apply only from the next session on." }
    : {}
}

const handle = (hooked: Hooked, { isInstalled }: Answering): Effect.Effect<Answer, Unjudged, FileSystem | Path> => {
  const { event } = hooked
  switch (event._tag) {
    case "Before":
      return before(hooked, event)
    case "After":
      return after(hooked, event)
    case "CallsOver":
      return Effect.map(closeCalls(hooked, event.ids, "mayHaveRun"), (notes) => ({
        warning: paragraphs(...notes),
        context: event.ids && paragraphs(...notes)
      }))
    case "TurnEnd":
      return turnEnd(hooked, event.hasBackgroundWork)
    case "SettingsChanged":
      return onFiles("cannot read the settings", () => settingsChanged(hooked, event.path, isInstalled))
  }
}

/** A fault refuses a tool call. At the end of a turn it only warns, because sending the agent back would not fix it. */
const answerToFault = (payload: Fields, refusal: Unjudged): Answer => {
  const name = String(payload.hook_event_name)
  if (name === "PreToolUse" || name === "ConfigChange") return { refusal: refusalText({ _tag: "Refused", refusal }) }
  if (!name.startsWith("PostToolUse")) return { warning: `The guard could not finish its check: ${refusal.reason}` }
  return { refusal: refusalText({ _tag: "RefusedAfter", refusal, account: "Its changes may still be in place." }) }
}

/** Gives what the host expects as a hook's output. An empty object lets it go on. */
export const answerEvent = (
  payload: Fields,
  answering: Answering
): Effect.Effect<object, never, Covenant | FileSystem | Path> =>
  Effect.gen(function* () {
    const { host, settings, sentAt } = answering
    const event: Event | Fault | undefined = attempt(() => host.read(payload))
    if (event === undefined) return {}
    if (event instanceof Fault) return yield* Effect.fail(invalidInput(event.message))
    if (isUnjudged(settings)) return yield* Effect.fail(settings)
    const started = yield* onFiles("cannot find the project", () => nearestRoot(settings.check.repoRoot))
    // An agent may run both the installed hooks and a program's own, and each set must find its own open calls.
    const id = answering.isInstalled ? event.conversation : `in process ${event.conversation}`
    const conversation = conversationIn(settings.transaction?.store, id)
    return yield* handle({ host, event, conversation, settings, covenant: yield* Covenant, started, sentAt }, answering)
  }).pipe(
    (work) =>
      Duration.isFinite(answering.deadline)
        ? Effect.timeoutFail(work, { duration: answering.deadline, onTimeout: () => timedOut(answering.deadline) })
        : work,
    Effect.catchAllCause((cause) => {
      const error = Cause.squash(cause)
      return Effect.succeed(answerToFault(payload, isUnjudged(error) ? error : crashed(error)))
    }),
    Effect.map((answer) => answering.host.write(payload, answer))
  )
