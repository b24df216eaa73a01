// Finds the secret files that a `git add` would bring into git. This is judged beforehand, because the same command may
// go on to push them.
import { spawnSync } from "node:child_process"
import { existsSync, lstatSync } from "node:fs"
import { posix } from "node:path"
import { hasFlag, textsOf } from "../commands/arguments.js"
import { matchesName } from "../commands/disk.js"
import { ignoreTextAt, isIgnoredFile } from "../commands/irreversible/ignored.js"
import { topAround } from "../commands/worktrees.js"
import { writesOf } from "../commands/plainWrites.js"
import { printedBy } from "../commands/printed.js"
import { pathFrom, type Program, unknown } from "../commands/program.js"
import { realPathOf, unlessUnreadable } from "../runtime/files.js"
import { folded, isAtOrBelow } from "../runtime/paths.js"
import type { ProjectSecrets } from "./project.js"
import type { Selection } from "./selection.js"

const gitDeadlineMs = 5000

const forced = "this file holds secrets, so it may not be forced into git"

const notIgnored =
  "this file holds secrets, so it may not be added to git; instead: put it in .gitignore first, " +
  "or name the other files to add. If it belongs in git, ask the user to add it"

const notYetWritten =
  "this command writes a file that may hold secrets, and then adds it to git; instead: run git add in a command of its own"

/** This form of adding takes no notice of ignore files. */
const addsToIndex = (program: Program): boolean => textsOf(program)[0] === "update-index" && hasFlag(program, "add")

const forces = (program: Program): boolean => hasFlag(program, "force") || addsToIndex(program)

const addsNewFiles = (program: Program): boolean =>
  program.name === "git" &&
  (/^(?:add|stage)$/.test(textsOf(program)[0] ?? "") || addsToIndex(program)) &&
  !hasFlag(program, "update", "patch", "renormalize")

const isExclusion = (pathspec: string): boolean => /^:(?:\/?[!^]|\([\w,]*exclude)/.test(pathspec)

const realPath = (path: string): string => realPathOf(path) ?? `/${folded(path)}`

/**
 * In a path that is given to git, a wildcard matches a slash and a leading dot too. So does a part that only running
 * the command would tell.
 */
const isNamedBy = (pattern: string, top: string, file: string): boolean => {
  const local = pattern.startsWith(unknown) ? folded(pattern) : posix.relative(top, realPath(pattern))
  const [glob, path] = [`/${local.replaceAll(unknown, "*")}`, `/${posix.relative(top, file)}`]
  return local === "" || isAtOrBelow(path, glob) || matchesName(glob, path) || matchesName(`${glob}/*`, path)
}

/**
 * Asks git which of the files it would add, since only git knows what it tracks and what the user ignores everywhere.
 * If git does not answer, all of them count.
 */
const untrackedAmong = (files: Array<string>, cwd: string, top: string, options: Array<string>): Array<string> => {
  const pathspecs = files.map((file) => `:(top,literal)${posix.relative(top, file)}`)
  const args = [
    "-C",
    cwd,
    "-c",
    "core.fsmonitor=",
    "ls-files",
    "-z",
    "--others",
    "--full-name",
    ...options,
    ...pathspecs
  ]
  const { status, stdout } = spawnSync("git", args, { cwd: "/", encoding: "utf8", timeout: gitDeadlineMs })
  if (status !== 0) return files
  const listed = new Set(stdout.split("\0").map((path) => posix.join(top, path).normalize()))
  return files.filter((file) => listed.has(file.normalize()) || !existsSync(file))
}

/** The text of each `.gitignore` that the programs write or delete, by its folder. Unknown text ignores nothing. */
const ignoreFilesAfter = (programs: ReadonlyArray<Program>, root: string): Map<string, string> => {
  const texts = new Map<string, string>()
  for (const [index, program] of programs.entries()) {
    // An edit in place mostly leaves the file's other lines as they are.
    if (["sed", "perl", "touch", "sort"].includes(program.name)) continue
    for (const { path } of writesOf(program).filter((write) => write.path.endsWith("/.gitignore"))) {
      const folder = realPath(posix.dirname(path))
      const kept = hasFlag(program, "append", "a") ? (texts.get(folder) ?? ignoreTextAt(path) ?? "") : ""
      // A redirection is listed just before the program whose output it takes.
      const printer = program.name === ">" ? programs[index + 1] : program
      texts.set(folder, kept + (printer ? printedBy(printer, { root, temp: unknown }) : ""))
    }
  }
  return texts
}

/** `files` and `root` are real paths. `earlier` are the programs that run before this one. */
const addedBy = (
  program: Program,
  earlier: ReadonlyArray<Program>,
  files: ReadonlyArray<string>,
  root: string
): Array<string> => {
  const isPlaced = !program.cwd.includes(unknown)
  const cwd = isPlaced ? realPath(program.cwd) : root
  const repository = topAround(cwd)
  const top = repository ?? cwd
  const words = textsOf(program).slice(1)
  const patterns = words
    .filter((word) => !isExclusion(word))
    .map((word) => pathFrom(cwd, word.replace(/^:(?:\/|\(.*?top.*?\))/, () => `${top}/`).replace(/^:\(.*?\)/, "")))
  // A guess at an unknown path is not enough to refuse a file that git ignores.
  const isForced = forces(program) && isPlaced && !words.some((word) => word.includes(unknown))
  const edited = ignoreFilesAfter(earlier, root)
  const named = files
    .filter((file) => isAtOrBelow(file, top))
    .filter((file) => patterns.length === 0 || patterns.some((pattern) => isNamedBy(pattern, top, file)))
    .filter((file) => isForced || !isIgnoredFile(top, file, edited))
  if (named.length === 0 || repository === undefined) return named
  // Git would still heed a line that the command removes.
  const skipsIgnoreFiles = isForced || named.some((file) => isIgnoredFile(top, file))
  const options = [...(skipsIgnoreFiles ? [] : ["--exclude-standard"]), "--", ...words.filter(isExclusion)]
  return untrackedAmong(named, cwd, top, options)
}

/** The secret files that are there once the programs have run, such as the copy that `cp .env .env.old` makes. */
const leftBy = (
  programs: ReadonlyArray<Program>,
  present: ReadonlyArray<string>,
  rule: Selection,
  secrets: ProjectSecrets
): Set<string> => {
  const paths = new Set(present)
  for (const program of programs.filter(({ name, isElsewhere }) => name !== "touch" && !isElsewhere)) {
    for (const { path, effect } of writesOf(program)) {
      const local = secrets.local(path)
      if (effect === "write" && rule.covers(local) && !local.startsWith("../")) paths.add(local)
      // A file that is moved still holds its secrets, under a name that the rule may not cover.
      if (effect === "delete" && (program.name === "rm" || !present.includes(local))) paths.delete(local)
    }
  }
  return paths
}

/** Git stores only the target's name for a link. */
const isLink = (file: string): boolean => unlessUnreadable(() => lstatSync(file).isSymbolicLink()) === true

/** Each secret file that the programs would add to git, by its path from the root, with the reason to refuse that. */
export const stagedSecrets = (
  programs: ReadonlyArray<Program>,
  root: string,
  rule: Selection,
  secrets: ProjectSecrets
): Array<{ readonly path: string; readonly message: string }> =>
  programs.flatMap((program, index) => {
    if (!addsNewFiles(program)) return []
    const realRoot = realPath(root)
    const present = [...secrets.filesUnder(rule), ...secrets.unreadUnder(rule).map(secrets.local)]
    const earlier = programs.slice(0, index)
    const paths = leftBy(earlier, present, rule, secrets)
    const files = [...paths].map((path) => posix.join(realRoot, path)).filter((file) => !isLink(file))
    return addedBy(program, earlier, files, realRoot).map((file) => {
      const path = posix.relative(realRoot, file)
      if (!present.includes(path)) return { path, message: notYetWritten }
      return { path, message: forces(program) ? forced : notIgnored }
    })
  })
