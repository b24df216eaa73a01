// An environment that asks before it acts, so that the judge sees the very text, path or command.
import { type ExecutionEnv, getOrThrow } from "@earendil-works/pi-durable/env"
import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import { basename, dirname } from "node:path"
import type { CovenantInput } from "../../../CovenantInput.js"
import * as Evidence from "../../../Evidence.js"
import { shellWord } from "../../core/shellWord.js"
import type { Surrounding } from "../../verbs/guardedWrites.js"
import type { CallContext } from "./edge.js"

type Describe = (call: Evidence.Options) => Effect.Effect<CovenantInput, unknown, FileSystem | Path>

export interface InTransaction {
  readonly surrounding: Surrounding
  /** For a child's environment. By them the transaction finds its descendants, and ends them before the verdict. */
  readonly variables: Readonly<Record<string, string>>
}

export interface Action<A> {
  readonly describe: Describe
  readonly act: () => Promise<A>
  /** Only an action that has this is ever run in a transaction. */
  readonly actInTransaction?: (transaction: InTransaction) => Promise<A>
  readonly context: CallContext
}

/** Acts only if what `describe` says is Upheld, and throws otherwise. */
export type Ask = <A>(action: Action<A>) => Promise<A>

/** Evidence is read from this machine's files. */
export const isLocal = (env: ExecutionEnv): boolean => env.id === "node:local"

export const absolutePath = (env: ExecutionEnv, path: string, context: CallContext): Effect.Effect<string> =>
  Effect.promise(() => env.absolutePath(path, context).then(getOrThrow))

/** Other methods are bound to the real environment, whose own work, such as spilling long output, is not the agent's. */
const overriding = (env: ExecutionEnv, overrides: Partial<ExecutionEnv>): ExecutionEnv =>
  new Proxy(env, {
    get: (target, key) => {
      const value: unknown = Reflect.get(Object.hasOwn(overrides, key) ? overrides : target, key)
      return typeof value === "function" ? value.bind(target) : value
    }
  })

export const withVariables = (env: ExecutionEnv, variables: InTransaction["variables"]): ExecutionEnv =>
  overriding(env, {
    exec: (words, options, context) => env.exec(words, { ...options, env: { ...options?.env, ...variables } }, context)
  })

export const intercepted = (env: ExecutionEnv, ask: Ask): ExecutionEnv => {
  const at =
    (
      path: string,
      context: CallContext,
      describe: (absolute: string, call: Evidence.Options) => ReturnType<Describe>
    ): Describe =>
    (call) =>
      isLocal(env)
        ? Effect.flatMap(absolutePath(env, path, context), (absolute) => describe(absolute, call))
        : Effect.fail(`the environment ${env.id} is not this machine`)

  const refused = (method: "appendFile" | "truncateFile" | "renameFile", context: CallContext) =>
    ask<never>({
      describe: () => Effect.fail(`it calls ${method}, which is not intercepted: give the tool a mapping`),
      act: () => Promise.reject(new Error(`${method} is never permitted`)),
      context
    })

  return overriding(env, {
    writeFile: (spelled, content, context) =>
      ask({
        describe: at(spelled, context, (path, call) => Evidence.write({ ...call, path, content })),
        act: () => env.writeFile(spelled, content, context),
        context
      }),
    remove: (spelled, options, context) =>
      ask({
        describe: at(spelled, context, (path, call) => Evidence.remove({ ...call, path })),
        act: () => env.remove(spelled, options, context),
        context
      }),
    exec: (words, options, context) => {
      const command = typeof words === "string" ? words : words.map(shellWord).join(" ")
      return ask({
        describe: at(options?.cwd || ".", context, (cwd, call) =>
          Evidence.shell({ ...call, command, cwd, env: options?.env })
        ),
        act: () => env.exec(words, options, context),
        actInTransaction: ({ variables }) => withVariables(env, variables).exec(words, options, context),
        context
      })
    },
    createDir: async (spelled, options, context) => {
      const act = () => env.createDir(spelled, options, context)
      // Making sure of a folder changes nothing, though a command that names a protected file's folder is Blocked.
      if (getOrThrow(await env.exists(spelled, context))) return act()
      const describe = at(spelled, context, (path, call) =>
        Evidence.shell({ ...call, command: `mkdir -p -- ${shellWord(basename(path))}`, cwd: dirname(path) })
      )
      return ask({ describe, act, context })
    },
    appendFile: (_path, _content, context) => refused("appendFile", context),
    truncateFile: (_path, _size, context) => refused("truncateFile", context),
    renameFile: (_from, _to, context) => refused("renameFile", context)
  })
}

/** Codemode saves a script's long output and images in a temporary folder that it makes. Those are no project's files. */
export const withFreeTempDirs = (guarded: ExecutionEnv, env: ExecutionEnv): ExecutionEnv => {
  const folders = new Set<string>()
  return overriding(guarded, {
    createTempDir: async (prefix, context) => {
      const made = await env.createTempDir(prefix, context)
      if (made.ok) folders.add(made.value)
      return made
    },
    writeFile: (path, content, context) =>
      (folders.has(dirname(path)) ? env : guarded).writeFile(path, content, context)
  })
}
