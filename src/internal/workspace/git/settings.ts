// The options and variables that git is run with, so that the user's own settings can neither hide a change nor run a
// hook.
import * as Effect from "effect/Effect"
import type { Unjudged } from "../../../Verdict.js"
import { invalidInput } from "../../verbs/failures.js"
import { toLatin1, fromLatin1, type Git, type GitEnv, splitAtNul } from "./run.js"

const keepingOnly = (kept: RegExp): GitEnv =>
  Object.fromEntries(
    Object.keys(process.env)
      .filter((name) => name.startsWith("GIT_") && !kept.test(name))
      .map((name) => [name, undefined])
  )

/**
 * Unsets the `GIT_` variables, except those that git needs to find its helpers, the user's settings, alternate objects
 * and a partial clone's remote.
 */
export const userVariables = (): GitEnv =>
  keepingOnly(
    /^GIT_(EXEC_PATH|CONFIG_|SSH|SSL|ASKPASS|TERMINAL_PROMPT|CEILING_|DISCOVERY_|ALTERNATE_|NO_LAZY_FETCH|ALLOW_PROTOCOL)/
  )

export const blankVariables = (folder: string): GitEnv => ({
  ...keepingOnly(/^GIT_(EXEC_PATH|ALTERNATE_)/),
  GIT_DIR: folder,
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_ATTR_NOSYSTEM: "1",
  HOME: folder,
  XDG_CONFIG_HOME: folder
})

const overrides = [
  // The user's values for these settings could hide a change.
  "core.untrackedCache=false",
  "core.ignoreStat=false",
  "core.trustctime=true",
  "core.checkStat=default",
  "core.sparseCheckout=false",
  "core.useReplaceRefs=false",
  // On macOS, names that differ in case really are one file.
  ...(process.platform === "darwin" ? [] : ["core.ignoreCase=false"]),
  // These settings can run programs. The last three do so when a partial clone fetches.
  "core.fsmonitor=false",
  "core.hooksPath=/dev/null",
  "core.alternateRefsCommand=true",
  "maintenance.auto=false",
  "gc.auto=0",
  // These settings could make git write beside the user's index, or refuse a file because of its line ends.
  "core.splitIndex=false",
  "core.safecrlf=false",
  // Whatever git writes here is thrown away, so it needs no compression or checksum.
  "core.looseCompression=0",
  "index.skipHash=true"
].flatMap((setting) => ["-c", setting])

interface GitSettings {
  /** The options to put before each command in the user's repository. They need the variables in `env`. */
  readonly options: ReadonlyArray<string>
  readonly env: GitEnv
  readonly isPartialClone: boolean
}

/**
 * Turns off hooks that are declared in settings, as git allows since 2.54. Such a hook ignores `core.hooksPath`, so
 * each must be turned off by its name.
 */
export const silencingHooks = (
  keys: ReadonlyArray<string>
): Effect.Effect<Omit<GitSettings, "isPartialClone">, Unjudged> => {
  const hooks = [...new Set(keys.flatMap((key) => /^hook\..*(?=\.event$)/s.exec(key)?.[0] ?? []))]
  const unnameable = hooks.find((hook) => toLatin1(fromLatin1(hook)) !== hook)
  if (unnameable !== undefined) {
    return Effect.fail(invalidInput(`git's ${fromLatin1(unnameable)} cannot be turned off: give it a name in UTF-8`))
  }
  // An empty value clears the hook's list of events. `--config-env` is used because `-c` allows no `=` in a name.
  const options = hooks.map((hook) => `--config-env=${fromLatin1(hook)}.event=POLYDEUKES_NO_EVENT`)
  return Effect.succeed({ options, env: { POLYDEUKES_NO_EVENT: "" } })
}

export const settingNames = (git: Git): Effect.Effect<Array<string>, Unjudged> =>
  Effect.map(git(["config", "-z", "--list", "--name-only"]), splitAtNul)

export const readGitSettings = (git: Git): Effect.Effect<GitSettings, Unjudged> =>
  Effect.gen(function* () {
    const keys = yield* settingNames(git)
    const { options, env } = yield* silencingHooks(keys)
    const isPartialClone = keys.some((key) => /^(extensions\.partialclone|remote\..*\.promisor)$/s.test(key))
    return { options: [...overrides, ...options], env, isPartialClone }
  })
