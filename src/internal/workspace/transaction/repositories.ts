// Finds git's folders, and runs git on them with no hook and no file-system monitor.
import { execFile } from "node:child_process"
import { existsSync, readFileSync, realpathSync } from "node:fs"
import { homedir } from "node:os"
import { posix } from "node:path"
import { findOnPath } from "../../pdks/executables.js"
import { Obstacle, unlessMissing } from "./disk.js"
import { type Ignores, ignoresFolder, withIgnoreFile } from "./ignore.js"

/** Its paths are ordinary text. */
export interface RepositoryPlace {
  readonly top: string
  readonly gitFolder: string
  /** Holds the hooks and branches. It differs from `gitFolder` in a linked worktree. */
  readonly sharedFolder: string
}

const pointerIn = (file: string, label: string): string | undefined => {
  const text = unlessMissing(() => readFileSync(file, "utf8"))
  return text?.startsWith(label) ? posix.resolve(posix.dirname(file), text.slice(label.length).trimEnd()) : undefined
}

export const repositoryAt = (top: string): RepositoryPlace | undefined => {
  const dotGit = posix.join(top, ".git")
  const named = existsSync(`${dotGit}/`) ? dotGit : pointerIn(dotGit, "gitdir: ")
  if (named === undefined || !existsSync(`${named}/HEAD`)) return undefined
  const gitFolder = realpathSync(named)
  return { top, gitFolder, sharedFolder: pointerIn(`${gitFolder}/commondir`, "") ?? gitFolder }
}

export const repositoryAround = (folder: string): RepositoryPlace | undefined =>
  repositoryAt(folder) ?? (folder === "/" ? undefined : repositoryAround(posix.dirname(folder)))

export const isGitInstalled = (): boolean => findOnPath("git") !== undefined

const withoutHooks = ["-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"]

/** Status 1 with no complaint is how git says that it found nothing. */
export const askGit = ({ top, gitFolder }: RepositoryPlace, args: ReadonlyArray<string>, stdin = ""): Promise<Buffer> =>
  new Promise((resolve, reject) => {
    const inherited = Object.entries(process.env).filter(([name]) => !/^GIT_(?!EXEC_PATH|CONFIG_)/.test(name))
    const env = {
      ...Object.fromEntries(inherited),
      GIT_DIR: gitFolder,
      GIT_WORK_TREE: top,
      GIT_NO_REPLACE_OBJECTS: "1"
    }
    // Reading the settings runs no hook, and must see the real `core.hooksPath`.
    const all = args[0] === "config" ? args : [...withoutHooks, ...args]
    const options = { cwd: existsSync(top) ? top : "/", env, encoding: "buffer", maxBuffer: Infinity } as const
    const child = execFile(findOnPath("git") ?? "git", all, options, (error, stdout, stderr) => {
      if (error === null || (error.code === 1 && stderr.length === 0)) return resolve(stdout)
      const cause = stderr.toString().trim().replaceAll("\n", "; ") || error.message
      reject(new Obstacle("Status", `git ${args[0]} failed in ${top}: ${cause}`))
    })
    // A git that stops reading has failed, and says why through its status.
    child.stdin?.on("error", () => {}).end(stdin)
  })

export const askGitForLines = async (...call: Parameters<typeof askGit>): Promise<Array<string>> =>
  (await askGit(...call)).toString().split("\n").filter(Boolean)

/** An ignore file from outside the root, and the root as seen from that file's folder. Both are bytes. */
export type OuterIgnoreFile = readonly [text: string, rootFromThere: string]

export const outerIgnores = (files: ReadonlyArray<OuterIgnoreFile>): Ignores =>
  files.reduce<Ignores>((outer, [text, root]) => withIgnoreFile(outer, text, (path) => posix.join(root, path)), [])

/** What the settings of the root's repository add to a checkpoint. */
export const readGitSettings = async (
  repository: RepositoryPlace,
  root: string
): Promise<{ readonly ignoreFiles: Array<OuterIgnoreFile>; readonly hooksFolder: string | undefined }> => {
  const { top, sharedFolder } = repository
  const found = await askGit(repository, [
    "config",
    "-z",
    "--path",
    "--get-regexp",
    "^core\\.(excludesfile|hookspath)$"
  ])
  const pairs = found.toString().split("\0")
  const setting = (name: string): string | undefined =>
    pairs.findLast((pair) => pair.startsWith(`core.${name}\n`))?.slice(`core.${name}\n`.length) || undefined

  const personal = setting("excludesfile") ?? `${process.env.XDG_CONFIG_HOME || `${homedir()}/.config`}/git/ignore`
  const steps = posix.relative(top, root).split("/").filter(Boolean)
  const above = steps.map((_, depth) => posix.join(top, ...steps.slice(0, depth)))
  const sources = [
    [posix.resolve(top, personal), top],
    [`${sharedFolder}/info/exclude`, top],
    ...above.map((folder) => [`${folder}/.gitignore`, folder])
  ] as const
  const ignoreFiles = sources.flatMap(([file, folder]): Array<OuterIgnoreFile> => {
    try {
      return [[readFileSync(file, "latin1"), Buffer.from(posix.relative(folder, root)).toString("latin1")]]
    } catch {
      // Git too goes on without an ignore file that it cannot read, and then more is covered.
      return []
    }
  })
  // A repository that ignores the whole root, such as one for a home folder, says nothing about what is in it.
  const ignores = outerIgnores(ignoreFiles)
  const ignoresRoot = steps.some((_, depth) => ignoresFolder(ignores, `.${"/..".repeat(depth)}`))
  const hooks = setting("hookspath")
  return { ignoreFiles: ignoresRoot ? [] : ignoreFiles, hooksFolder: hooks && posix.resolve(top, hooks) }
}
