/**
 * Checks one write, delete or shell command, or builds the input for `checkCovenant` that describes it.
 *
 * @example
 * ```ts
 * import { Effect } from "effect"
 * import { writeFile } from "node:fs/promises"
 * import { guard } from "polydeukes-effect"
 * import * as Evidence from "polydeukes-effect/Evidence"
 *
 * export const save = (path: string, content: string) =>
 *   Effect.tryPromise(() => writeFile(path, content)).pipe(guard(Evidence.checkWrite({ repoRoot: ".", path, content })))
 * ```
 *
 * @since 0.1.0
 */
import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Covenant from "./Covenant.js"
import type { CovenantInput, FileChange, Session, ToolCall, Tools } from "./CovenantInput.js"
import { locate } from "./internal/workspace/evidence/locate.js"
import { refuseRemove, refuseShell, refuseWrite } from "./internal/workspace/evidence/options.js"
import { readPreImage, judgedText } from "./internal/workspace/evidence/preImage.js"
import { shellWord } from "./internal/core/shellWord.js"
import { unlessRefused } from "./internal/verbs/requests.js"
import type { Blocked, Unjudged, Upheld } from "./Verdict.js"

/**
 * @since 0.1.0
 * @category models
 */
export interface Options {
  readonly repoRoot: string
  /** Where the tool works, and where its relative paths start: absolute or relative to the root, the default. */
  readonly cwd?: string | undefined
  /** The tool's name in reasons and rules: `write`, `delete` or `shell` by default. */
  readonly tool?: string | undefined
  readonly actor?: CovenantInput["actor"]
  readonly session?: Session | undefined
}

type Built = Effect.Effect<CovenantInput, Unjudged, FileSystem | Path>

const inputOf = ({ actor, session }: Options, toolCalls: ReadonlyArray<ToolCall>, tools: Tools): CovenantInput => ({
  toolCalls,
  subagentSpawns: [],
  userMessages: [],
  tools,
  ...(actor && { actor }),
  ...(session && { session })
})

// Joined as text: normalising would cancel a `..` against a link's name.
const pathOf = ({ cwd, path }: Options & { readonly path: string }): string =>
  !cwd || path.startsWith("/") ? path : `${cwd}/${path}`

const changesTo = (options: Options, name: string, changes: ReadonlyArray<FileChange>): CovenantInput =>
  inputOf(
    options,
    changes.map((fileChange) => ({ name, args: { file_path: fileChange.path }, fileChange })),
    { mutating: [name], shell: [], commandArgs: [] }
  )

/**
 * A write of `content` to `path`, which is absolute or relative to `cwd`. One that passes through a link is
 * judged under each of its names. Binary bytes are judged by path alone: rules see them as empty text.
 *
 * @since 0.1.0
 * @category constructors
 */
export const write = (options: Options & { readonly path: string; readonly content: string | Uint8Array }): Built =>
  Effect.gen(function* () {
    yield* unlessRefused(refuseWrite(options), options)
    const files = yield* locate(options.repoRoot, pathOf(options), { transcript: options.session?.evidencePath })
    const post = yield* judgedText("content", options.content)
    const changes: Array<FileChange> = []
    for (const { names, real } of files) {
      const pre = yield* readPreImage(real)
      for (const path of names) {
        changes.push(pre === undefined ? { kind: "create", path, post } : { kind: "modify", path, pre, post })
      }
    }
    return changesTo(options, options.tool ?? "write", changes)
  })

/**
 * The deletion of one file, or of a link itself. A folder is Unjudged: judge its files one by one.
 *
 * @since 0.1.0
 * @category constructors
 */
export const remove = (options: Options & { readonly path: string }): Built =>
  Effect.gen(function* () {
    yield* unlessRefused(refuseRemove(options), options)
    const files = yield* locate(options.repoRoot, pathOf(options), {
      transcript: options.session?.evidencePath,
      stopAtLastLink: true
    })
    const changes: Array<FileChange> = []
    for (const { isLink, names, real } of files) {
      const pre = isLink ? undefined : yield* readPreImage(real)
      for (const path of names) changes.push({ kind: "delete", path, ...(pre !== undefined && { pre }) })
    }
    return changesTo(options, options.tool ?? "delete", changes)
  })

/**
 * A shell command, which is judged by its text. `env` holds the variables that it is given: each is shown to the
 * judge as an `export` line, so that a protected path in one counts as a mention.
 *
 * @since 0.1.0
 * @category constructors
 */
export const shell = (
  options: Options & {
    readonly command: string
    readonly env?: Readonly<Record<string, string>> | undefined
  }
): Built =>
  Effect.gen(function* () {
    yield* unlessRefused(refuseShell(options), options)
    const { tool: name = "shell", env = {} } = options
    const folders = options.cwd === undefined ? [{ names: ["."] }] : yield* locate(options.repoRoot, options.cwd, {})
    const directories = folders.flatMap(({ names }) => names)
    const exports = Object.entries(env).map(
      ([key, value]) => `export ${/^\w+$/.test(key) ? key : shellWord(key)}=${shellWord(value)}`
    )
    const calls = directories.flatMap((cwd) =>
      [options.command, ...exports].map((command) => ({ name, args: { command }, ...(cwd !== "." && { cwd }) }))
    )
    return inputOf(options, calls, { mutating: [], shell: [name], commandArgs: ["command"] })
  })

type Check<Subject> = (
  options: Subject & Covenant.Options
) => Effect.Effect<Upheld, Blocked | Unjudged, Covenant.Covenant | FileSystem | Path>

const checking =
  <Subject>(build: (options: Subject) => Built): Check<Subject> =>
  (options) =>
    Effect.flatMap(build(options), (input) => Covenant.checkCovenant({ ...options, input }))

/**
 * Judges what `write` describes. It also takes the options of `checkCovenant`.
 *
 * @since 0.1.0
 * @category checks
 */
export const checkWrite: Check<Parameters<typeof write>[0]> = checking(write)

/**
 * Judges what `remove` describes. It also takes the options of `checkCovenant`.
 *
 * @since 0.1.0
 * @category checks
 */
export const checkRemove: Check<Parameters<typeof remove>[0]> = checking(remove)

/**
 * Judges what `shell` describes. It also takes the options of `checkCovenant`.
 *
 * @since 0.1.0
 * @category checks
 */
export const checkShell: Check<Parameters<typeof shell>[0]> = checking(shell)
