import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { isObject, unlessThrown } from "../../internal/core/values.js"
import { answerEvent } from "../../internal/hosts/hooks/answer.js"
import { hostTimeout } from "../../internal/hosts/hooks/hookSettings.js"
import { startingFolder } from "../../internal/hosts/hooks/hosts.js"
import { parseSettings } from "../../internal/hosts/shared/settings.js"
import { hostNamed, hostOperand, noteHookFired } from "./agents.js"
import { type Command, makeCommand, text } from "./command.js"
import { chooseEngine, seconds, store } from "./engine.js"
import { checkOptions, covenantOptions, readSource } from "./judging.js"
import { print, Stop } from "./output.js"
import { keepSpareCopy } from "./spareCopy.js"

/** This leaves time to stop what is under way, and to answer, before the host gives up. */
const deadline = Duration.seconds(hostTimeout - 30)

/** The status at which both hosts stop a call, and show the model why. */
const unreadable = (cause: string) =>
  Effect.fail(new Stop({ status: 2, complaint: `cannot read the hook's input: ${cause}` }))

export const hook: Command = makeCommand({
  description: "Answer one event of an agent's hooks, given as JSON on stdin. `install` sets this up.",
  operands: [hostOperand],
  options: {
    ...checkOptions,
    root: text("DIR", "The folder in which the agent was started; by default the host says."),
    timeout: seconds("The deadline of each check and of each call to git; 30 by default."),
    base: text("BRANCH", "Where a file stops being the agent's own; the remote's default branch by default."),
    store
  },
  run: ({ root = startingFolder(), timeout = 30, base, store, ...given }, [name = ""]) =>
    Effect.gen(function* () {
      const host = yield* hostNamed(name)
      const bytes = yield* Effect.catchAll(readSource("-"), ({ reason }) => unreadable(reason))
      const payload = unlessThrown((): unknown => JSON.parse(new TextDecoder().decode(bytes)))
      if (!isObject(payload) || typeof payload.hook_event_name !== "string")
        return yield* unreadable("it is no JSON object with a hook_event_name")
      const engine = chooseEngine({ ...given, timeout })
      const options = {
        ...covenantOptions({ ...given, root }, engine),
        timeout: engine.timeout,
        transaction: { base, store }
      }
      const answering = {
        host,
        settings: parseSettings(options, []),
        deadline,
        sentAt: performance.timeOrigin,
        isInstalled: true
      }
      const output = yield* Effect.provide(answerEvent(payload, answering), engine.layer)
      if (Object.keys(output).length > 0) yield* print(JSON.stringify(output))
      yield* noteHookFired(name, root, store)
      // A teammate never runs `install`. The answer has been given, so a copy that fails is tried again next time.
      if (process.argv[1]!.includes("/node_modules/")) unlessThrown(keepSpareCopy)
    })
})
