// The conversation's finished calls, for rules that ask what the agent did earlier.
import * as Effect from "effect/Effect"
import { posix } from "node:path"
import type { Session } from "../../../CovenantInput.js"
import type { Unjudged } from "../../../Verdict.js"
import { Fault } from "../../core/fault.js"
import { mapStrings } from "../../core/json.js"
import { readsTranscript } from "../../engine/config/readsTranscript.js"
import { onStore } from "../../workspace/service/attempt.js"
import { currentConfig } from "../../workspace/steps/rules.js"
import { maskCommand, secretsOf } from "../../workspace/steps/secrets.js"
import { realPlace } from "../../workspace/service/files.js"
import { type HookCall, pathsOf } from "./events.js"
import type { Hooked } from "./hooked.js"

/** They are read only if a rule asks for them. */
export const sessionIn = (
  { conversation, settings }: Hooked,
  root: string
): Effect.Effect<Session | undefined, Unjudged> =>
  Effect.gen(function* () {
    const config = yield* currentConfig({ root, configLayer: settings.check.configLayer })
    if (config === undefined || config instanceof Fault || !readsTranscript(config)) return undefined
    return { userMessages: [], toolCalls: yield* onStore(conversation.finishedCalls) }
  })

const longestArgument = 16_384

/** A call on files is kept once for each file, with a `file_path` from the root, as rules name their targets. */
export const addFinished = (
  { conversation, event }: Hooked,
  root: string,
  { tool, args, action }: HookCall,
  succeeded: boolean
): Effect.Effect<void, Unjudged> =>
  Effect.flatMap(secretsOf(root), (secrets) =>
    onStore(() => {
      const paths = pathsOf(action).map((path) => posix.relative(root, realPlace(posix.resolve(event.cwd, path))))
      const kept = paths.some(secrets.isSecretFile)
        ? {}
        : mapStrings(args, (text) => maskCommand(secrets, text).slice(0, longestArgument))
      const calls = paths.length === 0 ? [kept] : paths.map((file_path) => ({ ...kept, file_path }))
      for (const each of calls) conversation.addFinished({ name: tool, args: each, succeeded })
    })
  )
