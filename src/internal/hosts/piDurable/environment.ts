// Wraps a tool's environment so that each action is judged first. The judge then sees the exact text, path or command.
import { type ExecutionEnv, getOrThrow } from "@earendil-works/pi-durable/env"
import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import { basename, dirname, resolve } from "node:path"
import type { CovenantInput } from "../../../CovenantInput.js"
import * as Evidence from "../../../Evidence.js"
import { shellWord } from "../../core/shellWord.js"
import type { CallContext } from "./edge.js"

type DescribeAction = (call: Evidence.Options) => Effect.Effect<CovenantInput, unknown, FileSystem | Path>

/** Environment variables for a child process. A transaction uses them to find the processes that the child started. */
export type Variables = Readonly<Record<string, string>>

export interface EnvironmentAction<A> {
  readonly describe: DescribeAction
  readonly act: () => Promise<A>
  /** The absolute path of the only file that `act` writes. */
  readonly writesOnly?: string | undefined
  /** Used instead of `act` when the action runs in a transaction. */
  readonly actInTransaction?: (variables: Variables) => Promise<A>
  readonly context: CallContext
}

/** Judges what `describe` returns, and acts only if that is Upheld. Otherwise it throws. */
type Ask = <A>(action: EnvironmentAction<A>) => Promise<A>

/** Only a local environment can be guarded, because evidence is read from this machine's files. */
export const isLocal = (env: ExecutionEnv): boolean => env.id === "node:local"

export const absolutePath = (env: ExecutionEnv, path: string, context: CallContext): Effect.Effect<string> =>
  Effect.promise(() => env.absolutePath(path, context).then(getOrThrow))

/**
 * All other methods stay bound to the real environment. Its own work, such as saving long output to a file, is then not
 * judged as the agent's.
 */
const overriding = (env: ExecutionEnv, overrides: Partial<ExecutionEnv>): ExecutionEnv =>
  new Proxy(env, {
    get: (target, key) => {
      const value: unknown = Reflect.get(Object.hasOwn(overrides, key) ? overrides : target, key)
      return typeof value === "function" ? value.bind(target) : value
    }
  })

export const withVariables = (env: ExecutionEnv, variables: Variables): ExecutionEnv =>
  overriding(env, {
    exec: (words, options, context) => env.exec(words, { ...options, env: { ...options?.env, ...variables } }, context)
  })

/** Makes the guarded environment. A read is judged only if `guardsRead` returns true for the file. */
export const intercepted = (env: ExecutionEnv, ask: Ask, guardsRead: (absolute: string) => boolean): ExecutionEnv => {
  const at =
    (
      path: string,
      context: CallContext,
      describe: (absolute: string, call: Evidence.Options) => ReturnType<DescribeAction>
    ): DescribeAction =>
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
    openBinaryReader: async (spelled, options, context) => {
      const act = () => env.openBinaryReader(spelled, options, context)
      if (!isLocal(env) || !guardsRead(getOrThrow(await env.absolutePath(spelled, context)))) return act()
      return ask({ describe: at(spelled, context, (path, call) => Evidence.read({ ...call, path })), act, context })
    },
    writeFile: (spelled, content, context) =>
      ask({
        describe: at(spelled, context, (path, call) => Evidence.write({ ...call, path, content })),
        act: () => env.writeFile(spelled, content, context),
        writesOnly: resolve(spelled) === spelled ? spelled : undefined,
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
        actInTransaction: (variables) => withVariables(env, variables).exec(words, options, context),
        context
      })
    },
    createDir: async (spelled, options, context) => {
      const act = () => env.createDir(spelled, options, context)
      // Creating a folder that exists changes nothing. It is not judged, because `mkdir` would be Blocked for naming a
      // folder that contains a protected file.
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

/**
 * Lets codemode write, unjudged, to the temporary folders that it creates. It saves a script's long output and images
 * there, and those are not project files.
 */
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
