import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as ChildProcess from "effect/process/ChildProcess"
import { ChildProcessSpawner, make } from "effect/process/ChildProcessSpawner"
import { transactionEnv } from "../../workspace/service/enclosing.js"

const withVariables = (command: ChildProcess.Command, variables: Record<string, string>): ChildProcess.Command => {
  if (command._tag === "PipedCommand") {
    const { left, options, right } = command
    return ChildProcess.pipeTo(withVariables(left, variables), withVariables(right, variables), options)
  }
  // `setEnv` is not used, because a command that inherits its environment would lose all of it.
  const { env, extendEnv } = command.options
  const options = { ...command.options, env: { ...env, ...variables }, extendEnv: env === undefined || extendEnv }
  return ChildProcess.make(command.command, command.args, options)
}

/**
 * Adds the transaction's variables to each `ChildProcess` that the handler starts, so the transaction can find its
 * processes.
 */
export const markingCommands = <A, E>(handler: Effect.Effect<A, E>): Effect.Effect<A, E> =>
  Effect.gen(function* () {
    const spawner = yield* Effect.serviceOption(ChildProcessSpawner)
    if (Option.isNone(spawner)) return yield* handler
    const marking = make((command) =>
      Effect.flatMap(transactionEnv, (variables) => spawner.value.spawn(withVariables(command, variables)))
    )
    return yield* Effect.provideService(handler, ChildProcessSpawner, marking)
  })
