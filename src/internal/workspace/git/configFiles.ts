// Reads the text of git's settings without running git.
import { realpathSync } from "node:fs"
import { homedir } from "node:os"
import { posix } from "node:path"
import { unlessUnreadable } from "../../engine/runtime/files.js"
import { findOnPath } from "../../pdks/executables.js"
import { textOfFile } from "../service/files.js"
import type { RepositoryPlace } from "../store/format.js"

/** The values of a key in any section, as paths. */
export const pathsIn = (settings: string, key: string, folder: string): Array<string> =>
  Array.from(settings.matchAll(new RegExp(String.raw`\b${key}\s*=[ \t]*(?:"(.*?)"|([^#;\n]*))`, "gi")), (match) =>
    posix.resolve(
      folder,
      (match[1] ?? match[2]!).trim().replace(/^~(?=\/)/, () => homedir())
    )
  )

/** The text of the files and of all that they include, under whatever condition. */
const withIncluded = (files: ReadonlyArray<string>): string => {
  const paths = new Set(files)
  let settings = ""
  for (const path of paths) {
    // A `path` of another section may name a folder or a file that is closed to us. Git reads no settings there either.
    const text = unlessUnreadable(() => textOfFile(path)) ?? ""
    if (/\[include/i.test(text)) for (const each of pathsIn(text, "path", posix.dirname(path))) paths.add(each)
    settings += `${text}\n`
  }
  return settings
}

/** A git that is installed outside `/usr`, as Homebrew's is, has the system's file beside its own `bin`. */
export const filesOutsideRepository = (): Array<string> => {
  const { GIT_CONFIG_GLOBAL = `${homedir()}/.gitconfig`, GIT_CONFIG_SYSTEM, XDG_CONFIG_HOME } = process.env
  const git = findOnPath("git")
  const besideGit = (git ? [git, realpathSync.native(git)] : []).map((each) => posix.join(each, "../../etc/gitconfig"))
  const ofSystem = GIT_CONFIG_SYSTEM === undefined ? ["/etc/gitconfig", ...besideGit] : [GIT_CONFIG_SYSTEM]
  return [...ofSystem, GIT_CONFIG_GLOBAL, `${XDG_CONFIG_HOME || `${homedir()}/.config`}/git/config`]
}

/** The settings that variables give, as lines of a file. */
const ofVariables = (): string => {
  const { env } = process
  const counted = Object.keys(env)
    .filter((name) => name.startsWith("GIT_CONFIG_KEY_"))
    .map((name) => `${env[name]}=${env[name.replace("KEY", "VALUE")]}`)
  const external = env.GIT_EXTERNAL_DIFF ? `external=${env.GIT_EXTERNAL_DIFF}` : ""
  return [...counted, external, env.GIT_CONFIG_PARAMETERS?.replaceAll("'", "")].join("\n")
}

/** The settings of the system, the user and the environment. */
export const outerSettings = (): string => `${withIncluded(filesOutsideRepository())}\n${ofVariables()}`

export const filesInRepository = ({ gitFolder, sharedFolder }: RepositoryPlace): Array<string> => [
  `${sharedFolder}/config`,
  `${gitFolder}/config.worktree`
]

/** The repository's own settings, without the files that they include. */
export const ownSettings = (place: RepositoryPlace): string => filesInRepository(place).map(textOfFile).join("\n")
