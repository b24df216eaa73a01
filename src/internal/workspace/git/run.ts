import * as Effect from "effect/Effect"
import { execFile } from "node:child_process"
import type * as Spawner from "../../../Spawner.js"
import { Unjudged } from "../../../Verdict.js"
import { findOnPath } from "../../pdks/executables.js"
import { boundedSpawn } from "../../verbs/child.js"
import { tooLarge } from "../../verbs/failures.js"

export type GitEnv = NonNullable<Spawner.Request["env"]>

/** Where git runs, and the options that go before each of its commands. */
export interface GitPlace {
  readonly cwd: string
  readonly env: GitEnv
  readonly options?: ReadonlyArray<string>
}

interface GitInput {
  readonly stdin?: string
  /** The statuses other than 0 that are an answer. */
  readonly accept?: ReadonlyArray<number>
}

/** Runs git. Its input and output are Latin-1, one character for each byte, as file names need not be UTF-8. */
export type Git = (args: ReadonlyArray<string>, input?: GitInput) => Effect.Effect<string, Unjudged>

export const asBytes = (latin1: string): Buffer => Buffer.from(latin1, "latin1")

const asLatin1 = ({ buffer, byteOffset, length }: Uint8Array): string =>
  Buffer.from(buffer, byteOffset, length).toString("latin1")

export const fromLatin1 = (latin1: string): string => asBytes(latin1).toString()

export const toLatin1 = (text: string): string => Buffer.from(text).toString("latin1")

/** The records that git prints under `-z`. */
export const splitAtNul = (output: string): Array<string> => output.split("\0").slice(0, -1)

export const endWithNul = (records: ReadonlyArray<string>): string => records.map((record) => `${record}\0`).join("")

const findGit = Effect.suspend(() => {
  const command = findOnPath("git")
  return command ? Effect.succeed(command) : Effect.fail(new Unjudged({ kind: "NotFound", reason: "no git on PATH" }))
})

// Git only mentions a folder that it cannot list, or a file that it cannot look at, and then leaves them out.
const leftSomethingOut =
  /warning: could not open directory|^(?!warning: ).*: (Permission denied|File name too long|Input\/output error)$/m

// For the whole process, so that a burst of diffs cannot use up its descriptors.
const spawnChild = boundedSpawn(8)

export const gitIn =
  ({ cwd, env, options = [] }: GitPlace): Git =>
  (args, { stdin = "", accept = [] } = {}) =>
    Effect.gen(function* () {
      const child = yield* spawnChild({
        command: yield* findGit,
        args: [...options, ...args],
        cwd,
        // Git has no status for leaving a file out, so its warnings must be in English.
        env: { ...env, LANGUAGE: "en" },
        stdin: asBytes(stdin),
        endDescendants: "onKill"
      })
      const { status, signal, stdout, stderr } = yield* Effect.mapError(child.output, (error) =>
        error.kind === "TooLarge" ? tooLarge(`the output of git ${args[0]}`) : error
      )
      const complaint = new TextDecoder().decode(stderr).trim()
      const hasAnswered = status === 0 || (status !== null && accept.includes(status))
      if (hasAnswered && !leftSomethingOut.test(complaint)) return asLatin1(stdout)
      const cause = complaint.replaceAll("\n", "; ") || (signal ?? `status ${status}`)
      const reason = `git ${args[0]} failed: ${cause}`
      return yield* Effect.fail(new Unjudged({ kind: signal ? "Signal" : "Status", reason }))
    }).pipe(Effect.scoped)

/** The start of a blob. Git is stopped there, so the cost does not grow with the blob. */
export const readBlobStart = ({ cwd, env }: GitPlace, id: string, length: number): Effect.Effect<Buffer, Unjudged> =>
  Effect.flatMap(findGit, (command) =>
    Effect.async((resume, signal) => {
      const options = { cwd, env: { ...process.env, ...env }, encoding: "buffer", maxBuffer: length, signal } as const
      execFile(command, ["cat-file", "blob", id], options, (error, stdout) =>
        resume(
          error === null || stdout.length >= length
            ? Effect.succeed(stdout)
            : Effect.fail(new Unjudged({ kind: "Status", reason: `git cat-file failed: ${error.message}` }))
        )
      )
    })
  )
