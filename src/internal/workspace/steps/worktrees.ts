// What the text of a command says about the repository's other worktrees. This file loads no Effect.
import { existsSync } from "node:fs"
import { posix } from "node:path"
import { isMadeAgain } from "../../core/disposable.js"
import { NoAnswer } from "../../core/outcome.js"
import { shellWord } from "../../core/shellWord.js"
import { unlessThrown } from "../../core/values.js"
import { onlyPretends, textsOf } from "../../engine/commands/arguments.js"
import { programsIn } from "../../engine/commands/flatten.js"
import { discardsWork } from "../../engine/commands/irreversible/deletions.js"
import { onlyReads } from "../../engine/commands/onlyReads.js"
import { plainWrites, writesOf } from "../../engine/commands/plainWrites.js"
import { pathFrom, type Program } from "../../engine/commands/program.js"
import { configRootOf, worktreeAt, worktreeNamed, worktreesOf } from "../../engine/commands/worktrees.js"
import { isAtOrBelow } from "../../engine/runtime/paths.js"
import { unlessTooLarge } from "../../engine/runtime/tooLarge.js"
import { realPlace } from "../service/files.js"
import type { PlacedCommand } from "./commands.js"

/** A command that does not parse gives an empty list. */
export const programsOf = ({ text, cwd }: PlacedCommand): Array<Program> => {
  const programs = unlessTooLarge(() => programsIn(text, cwd))
  return programs instanceof NoAnswer ? [] : programs.filter((each) => !each.isElsewhere && !onlyPretends(each))
}

/** A path that starts with something unknown stays as it is. */
const placeOf = (path: string): string =>
  posix.isAbsolute(path) ? (unlessThrown(() => realPlace(posix.resolve(path))) ?? path) : path

/** A redirection counts where its file is, and not where it runs. */
const mayWrite = ({ name, args }: Program): boolean =>
  name !== ">" && !onlyReads([name, ...args.map(shellWord)].join(" "))

/** The folders in which the command runs a program that `counts`, and those in which it plainly writes. */
export const foldersOf = (
  command: PlacedCommand,
  counts: (program: Program) => boolean = ({ name }) => name !== "cd" && name !== "pushd"
): Record<"running" | "written", Array<string>> => {
  const running = programsOf(command).flatMap((program) => (counts(program) ? program.cwd : []))
  const written = plainWrites(command.text, command.cwd).map(({ path }) => posix.dirname(path))
  return { running: [...new Set(running)], written: [...new Set(written)] }
}

/**
 * The project's root in each other worktree that the commands may change. One that they only look at gets no step,
 * which would blame them for someone else's work there.
 */
export const otherRootsOf = (root: string, commands: ReadonlyArray<PlacedCommand>): Array<string> => {
  const worktrees = worktreesOf(root)
  if (worktrees.length < 2) return []
  const folders = commands.flatMap((command) => Object.values(foldersOf(command, mayWrite)).flat())
  const roots = new Set(folders.flatMap((folder) => worktreeAt(worktrees, placeOf(folder))?.root ?? []))
  return [...roots].filter((each) => each !== root && configRootOf(each) !== undefined)
}

const runsGit = (program: Program, subcommand: RegExp): boolean =>
  program.name === "git" && subcommand.test(textsOf(program).join(" "))

const worktreesNamed = (root: string, programs: ReadonlyArray<Program>, subcommand: RegExp): Array<string> =>
  programs
    .filter((program) => runsGit(program, subcommand))
    .flatMap((program) => {
      const [, verb, ...paths] = textsOf(program)
      return paths.slice(0, verb === "move" ? 2 : 1).map((path, index) => {
        const known = verb === "add" || index > 0 ? undefined : worktreeNamed(worktreesOf(root), path)
        return known?.top ?? placeOf(pathFrom(program.cwd, path))
      })
    })

/** A removed worktree's step records nothing, so clearing a worktree and removing it is as final as `--force`. */
export const clearsAndRemovesWorktree = (root: string, command: PlacedCommand): boolean => {
  const programs = command.text.includes("worktree") ? programsOf(command) : []
  const removed = worktreesNamed(root, programs, /^worktree remove /).filter((top) => existsSync(`${top}/.git`))
  if (removed.length === 0) return false
  const deleted = programs
    .filter(({ name }) => name !== "mv")
    .flatMap(writesOf)
    .filter(({ effect, path }) => effect === "delete" && existsSync(path))
  const cleared = [...deleted.map(({ path }) => path), ...programs.filter(discardsWork).map(({ cwd }) => cwd)].map(
    placeOf
  )
  const isOwnWork = (local: string): boolean =>
    !isMadeAgain(local, false) && !local.split("/").some((name) => isMadeAgain(name, true))
  return removed.some((top) => cleared.some((path) => isAtOrBelow(path, top) && isOwnWork(posix.relative(top, path))))
}

/**
 * A step needs its worktree to be there before and after the command, and a config to judge by. Without a step, the commits made
 * there would pass for a person's when they are merged. Other changes there are judged once they are committed.
 */
export const whyCommitsGoUnjudged = (root: string, command: PlacedCommand): string | undefined => {
  const programs = command.text.includes("git") ? programsOf(command) : []
  const committingIn = programs
    .filter((program) => runsGit(program, /^(commit|cherry-pick|revert|am)( |$)/))
    .map(({ cwd }) => placeOf(cwd))
  if (committingIn.length === 0) return undefined
  const shifting = worktreesNamed(root, programs, /^worktree (add|move|remove) /)
  if (committingIn.some((folder) => shifting.some((top) => isAtOrBelow(folder, top)))) {
    return "a commit cannot be judged in a worktree that the same command adds, moves or removes; run these as two commands"
  }
  const worktrees = worktreesOf(root)
  const bare = committingIn
    .flatMap((folder) => worktreeAt(worktrees, folder)?.root ?? [])
    .find((each) => each !== root && configRootOf(each) === undefined)
  return (
    bare && `a commit cannot be judged in ${bare}, which has no config; ask the user to copy the project's config there`
  )
}
