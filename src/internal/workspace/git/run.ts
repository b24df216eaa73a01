import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { execFile } from "node:child_process"
import type * as Spawner from "../../../Spawner.js"
import { Unjudged } from "../../../Verdict.js"
import { findOnPath } from "../../pdks/executables.js"
import { tooLarge } from "../../verbs/failures.js"
import { Workspace } from "../service/workspace.js"

export type GitEnv = NonNullable<Spawner.Request["env"]>

/** Where git runs, and the options that go before each of its commands. */
export interface GitPlace {
  readonly cwd: string
  readonly env: GitEnv
  readonly options?: ReadonlyArray<string>
  /** The time limit for each command. When it passes, git and every process that git started are ended. */
  readonly deadline?: Duration.Duration
}

interface GitInput {
  readonly stdin?: string
  /** Exit statuses besides 0 that are not failures. */
  readonly accept?: ReadonlyArray<number>
}

/**
 * Runs git. Input and output are Latin-1 strings, with one character for each byte, because file names need not be
 * UTF-8.
 */
export type Git = (args: ReadonlyArray<string>, input?: GitInput) => Effect.Effect<string, Unjudged>

export const asBytes = (latin1: string): Buffer => Buffer.from(latin1, "latin1")

const asLatin1 = ({ buffer, byteOffset, length }: Uint8Array): string =>
  Buffer.from(buffer, byteOffset, length).toString("latin1")

export const fromLatin1 = (latin1: string): string => asBytes(latin1).toString()

export const toLatin1 = (text: string): string => Buffer.from(text).toString("latin1")

/** Splits the output of a git command that was run with `-z`. */
export const splitAtNul = (output: string): Array<string> => output.split("\0").slice(0, -1)

export const endWithNul = (records: ReadonlyArray<string>): string => records.map((record) => `${record}\0`).join("")

const findGit = Effect.suspend(() => {
  const command = findOnPath("git")
  return command ? Effect.succeed(command) : Effect.fail(new Unjudged({ kind: "NotFound", reason: "no git on PATH" }))
})

// If git cannot list a folder or read a file, it prints a warning, leaves the path out and still exits with 0.
const leftSomethingOut =
  /warning: could not open directory|^(?!warning: ).*: (Permission denied|File name too long|Input\/output error)$/m

const within = <A>(answer: Effect.Effect<A, Unjudged>, name: string, deadline: Duration.Duration | undefined) => {
  if (deadline === undefined) return answer
  const onTimeout = (): Unjudged =>
    new Unjudged({ kind: "Timeout", reason: `git ${name} gave no answer within ${Duration.format(deadline)}` })
  // The wait runs in its own interruptible fiber, so the deadline holds even if the caller is uninterruptible.
  return Effect.timeoutFail(Effect.interruptible(answer), { duration: deadline, onTimeout })
}

export const gitIn =
  ({ cwd, env, options = [], deadline }: GitPlace): Git =>
  (args, { stdin = "", accept = [] } = {}) =>
    Effect.gen(function* () {
      const child = yield* (yield* Workspace).spawn({
        command: yield* findGit,
        args: [...options, ...args],
        cwd,
        // Git's warnings must be in English, so that `leftSomethingOut` can recognise them.
        env: { ...env, LANGUAGE: "en" },
        stdin: asBytes(stdin),
        endDescendants: "onKill"
      })
      const { status, signal, stdout, stderr } = yield* Effect.mapError(
        within(child.output, args[0]!, deadline),
        (error) => (error.kind === "TooLarge" ? tooLarge(`the output of git ${args[0]}`) : error)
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
