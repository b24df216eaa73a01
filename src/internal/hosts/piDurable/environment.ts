// An environment that asks before it acts, so that the judge sees the very text, path or command.
import { type ExecutionEnv, getOrThrow } from "@earendil-works/pi-durable/env"
import type { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import type { CovenantInput } from "../../../CovenantInput.js"
import * as Evidence from "../../../Evidence.js"
import { shellWord } from "../../core/shellWord.js"
import type { CallContext } from "./edge.js"

type Describe = (call: Evidence.Options) => Effect.Effect<CovenantInput, unknown, FileSystem | Path>

/** Runs `act` if what `describe` says of it is Upheld, and throws otherwise. */
export type Ask = <A>(describe: Describe, act: () => Promise<A>, context: CallContext) => Promise<A>

/** Evidence is read from this machine's files. */
export const isLocal = (env: ExecutionEnv): boolean => env.id === "node:local"

export const absolutePath = (env: ExecutionEnv, path: string, context: CallContext): Effect.Effect<string> =>
  Effect.promise(() => env.absolutePath(path, context).then(getOrThrow))

export const intercepted = (env: ExecutionEnv, ask: Ask): ExecutionEnv => {
  const at =
    (path: string, context: CallContext, describe: (absolute: string) => Describe): Describe =>
    (call) =>
      isLocal(env)
        ? Effect.flatMap(absolutePath(env, path, context), (absolute) => describe(absolute)(call))
        : Effect.fail(`the environment ${env.id} is not this machine`)

  const refused = (method: "appendFile" | "truncateFile" | "renameFile", context: CallContext) =>
    ask<never>(
      () => Effect.fail(`it calls ${method}, which is not intercepted: give the tool a mapping`),
      () => Promise.reject(new Error(`${method} is never permitted`)),
      context
    )

  const overrides: Partial<ExecutionEnv> = {
    writeFile: (spelled, content, context) =>
      ask(
        at(spelled, context, (path) => (call) => Evidence.write({ ...call, path, content })),
        () => env.writeFile(spelled, content, context),
        context
      ),
    remove: (spelled, options, context) =>
      ask(
        at(spelled, context, (path) => (call) => Evidence.remove({ ...call, path })),
        () => env.remove(spelled, options, context),
        context
      ),
    exec: (words, options, context) => {
      const command = typeof words === "string" ? words : words.map(shellWord).join(" ")
      return ask(
        at(
          options?.cwd || ".",
          context,
          (cwd) => (call) => Evidence.shell({ ...call, command, cwd, env: options?.env })
        ),
        () => env.exec(words, options, context),
        context
      )
    },
    createDir: async (spelled, options, context) => {
      const create = () => env.createDir(spelled, options, context)
      // Making sure of a folder changes nothing, though a command that names a protected file's folder is Blocked.
      if (getOrThrow(await env.exists(spelled, context))) return create()
      const mkdir =
        (path: string): Describe =>
        (call) =>
          Effect.flatMap(Path, ({ basename, dirname }) =>
            Evidence.shell({ ...call, command: `mkdir -p -- ${shellWord(basename(path))}`, cwd: dirname(path) })
          )
      return ask(at(spelled, context, mkdir), create, context)
    },
    appendFile: (_path, _content, context) => refused("appendFile", context),
    truncateFile: (_path, _size, context) => refused("truncateFile", context),
    renameFile: (_from, _to, context) => refused("renameFile", context)
  }

  // Methods are bound to the real environment, whose own work, such as spilling long output, is not the agent's.
  return new Proxy(env, {
    get: (target, key) => {
      const value: unknown = Reflect.get(Object.hasOwn(overrides, key) ? overrides : target, key)
      return typeof value === "function" ? value.bind(target) : value
    }
  })
}
