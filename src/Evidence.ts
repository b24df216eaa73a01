/**
 * Checks one read, write, delete or shell command, or builds the input for `checkCovenant` that describes it.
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
import { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import * as Covenant from "./Covenant.js"
import type { CovenantInput, FileChange, Session, ToolCall, Tools } from "./CovenantInput.js"
import { judgedCommands, judgedNames } from "./internal/workspace/evidence/aliases.js"
import { readText, textWithinLimit } from "./internal/workspace/evidence/disk.js"
import { locate, type Location } from "./internal/workspace/evidence/locate.js"
import { refusePath, refuseShell, refuseWrite } from "./internal/workspace/evidence/options.js"
import { onFiles } from "./internal/workspace/service/attempt.js"
import { beyondSteps } from "./internal/workspace/steps/beyondSteps.js"
import { withOwnFindings } from "./internal/workspace/steps/ownFindings.js"
import { planStep } from "./internal/workspace/steps/plan.js"
import { present } from "./internal/workspace/steps/present.js"
import { sharedProjects } from "./internal/workspace/steps/secrets.js"
import { shellWord } from "./internal/core/shellWord.js"
import { unjudged } from "./internal/verbs/failures.js"
import { unlessRefused } from "./internal/verbs/requests.js"
import type { Blocked, Unjudged, Upheld } from "./Verdict.js"

/**
 * @since 0.1.0
 * @category models
 */
export interface Options {
  readonly repoRoot: string
  /**
   * The tool's working directory, from which relative paths start. It is absolute or relative to the root, and is the
   * root by default.
   */
  readonly cwd?: string | undefined
  /** The tool's name in reasons and rules: `read`, `write`, `delete` or `shell` by default. */
  readonly tool?: string | undefined
  /** The config layer that the check will use. It is needed here because its rules may know a file by another name. */
  readonly configLayer?: string | undefined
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

// The parts are joined as text. Normalising would resolve a `..` wrongly if the name before it is a link.
const pathOf = ({ cwd, path }: Options & { readonly path: string }): string =>
  !cwd || path.startsWith("/") ? path : `${cwd}/${path}`

const changesTo = (options: Options, name: string, changes: ReadonlyArray<FileChange>): CovenantInput =>
  inputOf(
    options,
    changes.map((fileChange) => ({ name, args: { file_path: fileChange.path }, fileChange })),
    { mutating: [name], shell: [], commandArgs: [] }
  )

const changesOfWrite = (file: Location, post: string, configLayer: string | undefined) => {
  const changesFrom = (pre: string | undefined) =>
    Effect.map(judgedNames(file, configLayer, true), (names) =>
      names.map((path): FileChange =>
        pre === undefined ? { kind: "create", path, post } : { kind: "modify", path, pre, post }
      )
    )
  const oldText = Effect.flatMap(FileSystem, (fs) => readText(fs, file.real))
  return file.exists ? Effect.flatMap(oldText, changesFrom) : changesFrom(undefined)
}

/**
 * Describes a write of `content` to `path`, which is absolute or relative to `cwd`. A file with several names, such as
 * a link's target, is judged under each name. Rules see binary content as empty text, so only its path is judged.
 *
 * @since 0.1.0
 * @category constructors
 */
export const write = (options: Options & { readonly path: string; readonly content: string | Uint8Array }): Built =>
  Effect.suspend(() => {
    const mistake = refuseWrite(options)
    if (mistake !== undefined) return Effect.fail(unjudged(mistake))
    const { repoRoot, content, configLayer, session, tool = "write" } = options
    const located = locate(repoRoot, pathOf(options), { transcript: session?.evidencePath })
    const text = typeof content === "string" ? Effect.succeed(content) : textWithinLimit("content", content)
    const changes = Effect.flatMap(text, (post) =>
      Effect.flatMap(located, (files) => Effect.forEach(files, (file) => changesOfWrite(file, post, configLayer)))
    )
    return Effect.map(changes, (ofFiles) => changesTo(options, tool, ofFiles.flat()))
  })

/**
 * Describes the deletion of one file. Deleting a link deletes the link, not its target. A folder is Unjudged, so judge
 * its files one by one.
 *
 * @since 0.1.0
 * @category constructors
 */
export const remove = (options: Options & { readonly path: string }): Built =>
  Effect.gen(function* () {
    yield* unlessRefused(refusePath(options), options)
    const files = yield* locate(options.repoRoot, pathOf(options), {
      transcript: options.session?.evidencePath,
      stopAtLastLink: true
    })
    const changes: Array<FileChange> = []
    for (const file of files) {
      const pre = file.exists && !file.isLink ? yield* readText(yield* FileSystem, file.real) : undefined
      for (const path of yield* judgedNames(file, options.configLayer))
        changes.push({ kind: "delete", path, ...(pre !== undefined && { pre }) })
    }
    return changesTo(options, options.tool ?? "delete", changes)
  })

/**
 * Describes the reading of one file, which a `secret` rule may refuse.
 *
 * @since 0.1.0
 * @category constructors
 */
export const read = (options: Options & { readonly path: string }): Built =>
  Effect.gen(function* () {
    yield* unlessRefused(refusePath(options), options)
    const files = yield* locate(options.repoRoot, pathOf(options), {})
    const names = yield* Effect.forEach(files, (file) => judgedNames(file, options.configLayer))
    const calls = names.flat().map((file_path) => ({ name: options.tool ?? "read", args: { file_path } }))
    return inputOf(options, calls, { mutating: [], shell: [], commandArgs: [] })
  })

/**
 * Describes a shell command, which is judged by its text. `env` holds the command's variables. The judge sees each as
 * an `export` line, so a protected path in a variable counts as if the command had named it.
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
    const { tool: name = "shell", env = {}, configLayer } = options
    const folders = yield* locate(options.repoRoot, options.cwd ?? "", {})
    const directories = (yield* Effect.forEach(folders, (folder) => judgedNames(folder, configLayer))).flat()
    const commands = yield* judgedCommands(options.command, folders[0]!, configLayer)
    const exports = Object.entries(env).map(
      ([key, value]) => `export ${/^\w+$/.test(key) ? key : shellWord(key)}=${shellWord(value)}`
    )
    const calls = directories.flatMap((cwd) =>
      [...commands, ...exports].map((command) => ({ name, args: { command }, ...(cwd !== "." && { cwd }) }))
    )
    return inputOf(options, calls, { mutating: [], shell: [name], commandArgs: ["command"] })
  })

type Checker<Subject> = (
  options: Subject & Covenant.Options
) => Effect.Effect<Upheld, Blocked | Unjudged, Covenant.Covenant | FileSystem | Path>

const checking =
  <Subject>(build: (options: Subject) => Built): Checker<Subject> =>
  (options) =>
    Effect.gen(function* () {
      const { repoRoot, configLayer } = options
      const built = yield* build(options)
      // If the store is unusable, no file counts as one that the agent created. That can only make the check stricter.
      const planned = yield* Effect.orElseSucceed(planStep({ repoRoot, configLayer, tool: "check" }), () => undefined)
      const { input } = planned === undefined ? { input: built } : yield* present(planned, built, false)
      const projects = yield* sharedProjects
      const beyond = yield* onFiles("cannot read the project", () =>
        planned === undefined ? [] : beyondSteps(projects, planned.plan.root, built, [])
      )
      const covenant = withOwnFindings(yield* Covenant.Covenant, () => beyond)
      return yield* Effect.provideService(Covenant.checkCovenant({ ...options, input }), Covenant.Covenant, covenant)
    })

/**
 * Judges what `write` describes. It also takes the options of `checkCovenant`.
 *
 * @since 0.1.0
 * @category checks
 */
export const checkWrite: Checker<Parameters<typeof write>[0]> = checking(write)

/**
 * Judges what `remove` describes. It also takes the options of `checkCovenant`.
 *
 * @since 0.1.0
 * @category checks
 */
export const checkRemove: Checker<Parameters<typeof remove>[0]> = checking(remove)

/**
 * Judges what `read` describes. It also takes the options of `checkCovenant`.
 *
 * @since 0.1.0
 * @category checks
 */
export const checkRead: Checker<Parameters<typeof read>[0]> = checking(read)

/**
 * Judges what `shell` describes. It also takes the options of `checkCovenant`.
 *
 * @since 0.1.0
 * @category checks
 */
export const checkShell: Checker<Parameters<typeof shell>[0]> = checking(shell)
