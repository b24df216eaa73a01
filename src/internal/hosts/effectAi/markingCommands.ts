import * as Command from "@effect/platform/Command"
import { CommandExecutor, makeExecutor } from "@effect/platform/CommandExecutor"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { transactionEnv } from "../../workspace/service/enclosing.js"

/**
 * Adds the transaction's variables to each `Command` that the handler starts, so the transaction can find its
 * processes.
 */
export const markingCommands = <A, E>(handler: Effect.Effect<A, E>): Effect.Effect<A, E> =>
  Effect.gen(function* () {
    const executor = yield* Effect.serviceOption(CommandExecutor)
    if (Option.isNone(executor)) return yield* handler
    const marking = makeExecutor((command) =>
      Effect.flatMap(transactionEnv, (variables) => executor.value.start(Command.env(command, variables)))
    )
    return yield* Effect.provideService(handler, CommandExecutor, marking)
  })
