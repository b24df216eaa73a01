// What git is told, so that the user's settings and variables can neither hide a change nor run a hook.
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

/** Keeps the way to git's helpers, to the user's settings, to more objects and to a partial clone's remote. */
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
  // These could hide a change.
  "core.untrackedCache=false",
  "core.ignoreStat=false",
  "core.trustctime=true",
  "core.checkStat=default",
  "core.sparseCheckout=false",
  "core.useReplaceRefs=false",
  // On macOS, names that differ in case really are one file.
  ...(process.platform === "darwin" ? [] : ["core.ignoreCase=false"]),
  // These run programs. The last three do so when a partial clone fetches.
  "core.fsmonitor=false",
  "core.hooksPath=/dev/null",
  "core.alternateRefsCommand=true",
  "maintenance.auto=false",
  "gc.auto=0",
  // These would write beside the user's index, or refuse a file for its line ends.
  "core.splitIndex=false",
  "core.safecrlf=false",
  // What git writes here is thrown away, so it need not be small or checked.
  "core.looseCompression=0",
  "index.skipHash=true"
].flatMap((setting) => ["-c", setting])

export interface GitSettings {
  /** To go before each command in the user's repository, with `env` among its variables. */
  readonly options: ReadonlyArray<string>
  readonly env: GitEnv
  readonly isPartialClone: boolean
}

/** From git 2.54 a setting can declare a hook. It ignores `core.hooksPath`, and can only be turned off by name. */
export const readGitSettings = (git: Git): Effect.Effect<GitSettings, Unjudged> =>
  Effect.flatMap(git(["config", "-z", "--list", "--name-only"]), (output) => {
    const keys = splitAtNul(output)
    const hooks = [...new Set(keys.flatMap((key) => /^hook\..*(?=\.event$)/s.exec(key)?.[0] ?? []))]
    const unnameable = hooks.find((hook) => toLatin1(fromLatin1(hook)) !== hook)
    if (unnameable !== undefined) {
      return Effect.fail(invalidInput(`git's ${fromLatin1(unnameable)} cannot be turned off: give it a name in UTF-8`))
    }
    // An empty event clears a hook's events. Unlike `-c`, this option allows a `=` in the name.
    const silenced = hooks.map((hook) => `--config-env=${fromLatin1(hook)}.event=POLYDEUKES_NO_EVENT`)
    return Effect.succeed({
      options: [...overrides, ...silenced],
      env: { POLYDEUKES_NO_EVENT: "" },
      isPartialClone: keys.some((key) => /^(extensions\.partialclone|remote\..*\.promisor)$/s.test(key))
    })
  })
