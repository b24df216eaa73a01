// Keeps a project's secrets out of what goes back to the model, and out of the history.
import * as Effect from "effect/Effect"
import type { FileChange } from "../../core/request.js"
import type { Projects } from "../../engine/adapter/projects.js"
import { type Masker, type MaskingStream, redacted } from "../../engine/secrets/masker.js"
import { type Secrets, secretsIn } from "../../engine/secrets/secrets.js"
import { writesIntoSecret } from "../../engine/secrets/mentions.js"
import { sharedConfigs } from "./rules.js"

/** The engine, the log and the hosts share these, so that a project is searched for secret files only once. */
export const sharedProjects: Effect.Effect<Projects> = Effect.map(sharedConfigs, ({ projects }) => projects)

export const secretsOf = (root: string): Effect.Effect<Secrets> =>
  Effect.map(sharedProjects, (projects) => secretsIn(projects(root)))

const valueOrToken = /(?<=\w["']? ?[=:] ?["']?)[^\s"']+|(?=[\w+/-]*\d)[\w+/-]{16,}/g

/**
 * A command that writes a secret file may contain values that are not on disk yet, so anything that looks like a value
 * is masked.
 */
export const maskCommand = (secrets: Secrets, command: string): string =>
  secrets
    .forRecords()
    .mask(writesIntoSecret(command, secrets.isSecretFile) ? command.replace(valueOrToken, redacted) : command)

/** Masks the secrets that a project had at any time from the start of a call on, since the call may change them. */
export interface Masking {
  readonly mask: <A>(value: A) => A
  readonly textStream: () => MaskingStream<string>
  readonly byteStream: () => MaskingStream<Uint8Array>
}

const maskingFrom = (first: Masker, current: () => Masker | undefined): Masking => {
  const maskers = [first]
  const update = (): Array<Masker> => {
    const masker = current()
    if (masker !== undefined && !maskers.includes(masker)) maskers.push(masker)
    return maskers
  }
  const streamOf = <Chunk>(
    open: (masker: Masker) => MaskingStream<Chunk>,
    join: (a: Chunk, b: Chunk) => Chunk
  ): MaskingStream<Chunk> => {
    const streams = [open(first)]
    return {
      push: (chunk) => {
        streams.push(...update().slice(streams.length).map(open))
        return streams.reduce((passed, stream) => stream.push(passed), chunk)
      },
      end: () => streams.slice(1).reduce((rest, stream) => join(stream.push(rest), stream.end()), streams[0]!.end())
    }
  }
  return {
    mask: (value) => update().reduce((masked, { maskJson }) => maskJson(masked), value),
    textStream: () =>
      streamOf(
        ({ textStream }) => textStream(),
        (a, b) => a + b
      ),
    byteStream: () =>
      streamOf(
        ({ byteStream }) => byteStream(),
        (a, b) => Buffer.concat([a, b])
      )
  }
}

/** Gives `undefined` if the config has no `secret` rule. */
export const maskingOf = (projects: Projects, root: string): Masking | undefined => {
  const current = (): Masker | undefined => secretsIn(projects(root)).forModel()
  const first = current()
  return first && maskingFrom(first, current)
}

export const startMasking = (root: string): Effect.Effect<Masking | undefined> =>
  Effect.map(sharedProjects, (projects) => maskingOf(projects, root))

/** For a process that did not see the call begin. `earlier` are the secret files as they were then. */
export const maskAfterwards = <A>(root: string, output: A, earlier: ReadonlyArray<FileChange>): Effect.Effect<A> =>
  Effect.map(secretsOf(root), (secrets) => secrets.forModel(earlier)?.maskJson(output) ?? output)
