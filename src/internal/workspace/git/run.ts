import * as Effect from "effect/Effect"
import type * as Spawner from "../../../Spawner.js"
import { Unjudged } from "../../../Verdict.js"
import { pastSizeLimit } from "../../core/limits.js"
import { boundedSpawn } from "../../verbs/child.js"
import { findOnPath } from "../../pdks/executables.js"

type Env = NonNullable<Spawner.Request["env"]>

/** Runs git. Its output is Latin-1, one character for each byte, as file names need not be UTF-8. */
export type Git = (args: ReadonlyArray<string>, stdin?: string) => Effect.Effect<string, Unjudged>

export const asBytes = (latin1: string): Buffer => Buffer.from(latin1, "latin1")

export const asText = (latin1: string): string => asBytes(latin1).toString()

/** The variables that `git` would inherit, unset, but for those that `keep` matches. */
export const withoutGitVariables = (keep?: RegExp): Env =>
  Object.fromEntries(
    Object.keys(process.env)
      .filter((name) => name.startsWith("GIT_") && !keep?.test(name))
      .map((name) => [name, undefined])
  )

const explained = (error: Unjudged): Unjudged => {
  if (error.kind !== "TooLarge") return error
  const reason = `${pastSizeLimit("git's output")}; is a folder such as node_modules missing from .gitignore?`
  return new Unjudged({ kind: "TooLarge", reason })
}

// For the whole process, so that a burst of diffs cannot use up its descriptors.
const spawnChild = boundedSpawn(8)

export const gitIn =
  (cwd: string, env: Env, settings: ReadonlyArray<string> = []): Git =>
  (args, stdin = "") =>
    Effect.gen(function* () {
      const command = findOnPath("git")
      if (command === undefined) return yield* new Unjudged({ kind: "NotFound", reason: "no git on PATH" })
      const options = settings.flatMap((setting) => ["-c", setting])
      const child = yield* spawnChild({
        command,
        args: [...options, ...args],
        cwd,
        // Some of git's messages are read, so they must be in English.
        env: { ...env, LANGUAGE: "en" },
        stdin: asBytes(stdin)
      })
      const { status, signal, stdout, stderr } = yield* Effect.mapError(child.output, explained)
      const complaint = new TextDecoder().decode(stderr).trim()
      // Git only warns of a folder that it cannot list, and leaves its files out.
      const isWhole = !complaint.includes("warning: could not open directory")
      if (status === 0 && isWhole) return Buffer.from(stdout).toString("latin1")
      const cause = complaint.replaceAll("\n", "; ") || (signal ?? `status ${status}`)
      return yield* new Unjudged({ kind: signal ? "Signal" : "Status", reason: `git ${args[0]} failed: ${cause}` })
    }).pipe(Effect.scoped)
