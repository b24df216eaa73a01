// Keeps a project's secrets out of what goes back to the model, and out of the history.
import * as Effect from "effect/Effect"
import { basename, resolve } from "node:path"
import { mapStrings } from "../../core/json.js"
import type { FileChange } from "../../core/request.js"
import type { Project, Projects } from "../../engine/adapter/projects.js"
import { configRootOf, worktreesOf } from "../../engine/commands/worktrees.js"
import { type Masker, type MaskingStream, redacted } from "../../engine/secrets/masker.js"
import { type Secrets, secretsIn } from "../../engine/secrets/secrets.js"
import { writesIntoSecret } from "../../engine/secrets/mentions.js"
import { sharedConfigs } from "./rules.js"

/** The engine, the log and the hosts share these, so that a project is searched for secret files only once. */
export const sharedProjects: Effect.Effect<Projects> = Effect.map(sharedConfigs, ({ projects }) => projects)

/** A worktree with no config has its own secret files, which the main worktree's rules name. */
export const projectAt = (projects: Projects, root: string): Project => {
  const own = projects(root)
  const configRoot = own.file === undefined ? configRootOf(root) : undefined
  return configRoot === undefined ? own : projects(configRoot, root)
}

export const secretsOf = (root: string): Effect.Effect<Secrets> =>
  Effect.map(sharedProjects, (projects) => secretsIn(projectAt(projects, root)))

const valueOrToken = /(?<=\w["']? ?[=:] ?["']?)(?!>>? )[^\s"']+|(?=[\w+/-]*\d)[\w+/-]{16,}/g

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

/** Output such as `NAME=value` may come from a secret file that was made after the last search for such files. */
const lineOfSecretFile = /[A-Z_]{2}[A-Z\d]=|PRIVATE KEY/

const someString = (value: unknown, test: (text: string) => boolean): boolean => {
  let isFound = false
  mapStrings(value, (text) => {
    isFound ||= test(text)
    return text
  })
  return isFound
}

const showsSuchLine = (output: unknown): boolean =>
  someString(output instanceof Uint8Array ? Buffer.from(output).toString("latin1") : output, (text) =>
    lineOfSecretFile.test(text)
  )

/** A build may print thousands of such lines, and a search for each would hold it up. */
const searchesPerStream = 20

const maskingFrom = (maskers: Array<Masker>, secrets: () => Array<Secrets>): Masking => {
  const update = (searches: boolean): Array<Masker> => {
    for (const { forModel, refresh } of secrets()) {
      if (searches) refresh()
      const masker = forModel()
      if (masker !== undefined && !maskers.includes(masker)) maskers.push(masker)
    }
    return maskers
  }
  const streamOf = <Chunk>(
    open: (masker: Masker) => MaskingStream<Chunk>,
    join: (a: Chunk, b: Chunk) => Chunk
  ): MaskingStream<Chunk> => {
    const streams = [open(maskers[0]!)]
    let searchesLeft = searchesPerStream
    return {
      push: (chunk) => {
        const searches = searchesLeft > 0 && showsSuchLine(chunk)
        if (searches) searchesLeft--
        streams.push(...update(searches).slice(streams.length).map(open))
        return streams.reduce((passed, stream) => stream.push(passed), chunk)
      },
      end: () => streams.slice(1).reduce((rest, stream) => join(stream.push(rest), stream.end()), streams[0]!.end())
    }
  }
  return {
    mask: (value) => update(showsSuchLine(value)).reduce((masked, { maskJson }) => maskJson(masked), value),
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

/** Gives `undefined` if no root's config has a `secret` rule. */
export const maskingOf = (projects: Projects, ...roots: Array<string>): Masking | undefined => {
  const secrets = (): Array<Secrets> => roots.map((root) => secretsIn(projectAt(projects, root)))
  const maskers = secrets().flatMap(({ forModel }) => forModel() ?? [])
  return maskers.length === 0 ? undefined : maskingFrom(maskers, secrets)
}

/**
 * The root, and its counterpart in each other worktree whose folder is named in a tool's arguments. It is for a host
 * that must start to mask before it knows what the call does.
 */
export const rootsNamedIn = (root: string, args: unknown): Array<string> => {
  const others = worktreesOf(resolve(root)).filter((each) => each.root !== resolve(root))
  const named = others.filter(({ top }) => someString(args, (text) => text.includes(basename(top))))
  return [root, ...named.map((each) => each.root)]
}

export const startMasking = (...roots: Array<string>): Effect.Effect<Masking | undefined> =>
  Effect.map(sharedProjects, (projects) => maskingOf(projects, ...roots))

/** For a process that did not see the call begin. `earlier` are the secret files as they were then. */
export const maskAfterwards = <A>(root: string, output: A, earlier: ReadonlyArray<FileChange>): Effect.Effect<A> =>
  Effect.map(secretsOf(root), (secrets) => secrets.forModel(earlier)?.maskJson(output) ?? output)
