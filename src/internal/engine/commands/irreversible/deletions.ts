// Judges a deletion by where its path is. The history can restore the project's own files, and nothing else.
import { lstatSync } from "node:fs"
import { homedir, tmpdir } from "node:os"
import { posix } from "node:path"
import { isDependencyFolder, isMadeAgain, isOutputFolder } from "../../../core/disposable.js"
import { defaultMaxStoreBytes, shareForDeletions } from "../../../core/limits.js"
import { readBytes, realPathOf, unlessUnreadable } from "../../runtime/files.js"
import { folded } from "../../runtime/paths.js"
import { hasFlag, textsOf, flagValues } from "../arguments.js"
import { foldersIn, isFolder, matchesName, pathsMatching } from "../disk.js"
import { formOf, matchForm } from "../forms.js"
import { pathFrom, type Program, unknown } from "../program.js"
import { configRootOf, topAround, worktreeAt, worktreeNamed, worktreesOf } from "../worktrees.js"
import { ignoredFoldersAt, ignoring } from "./ignored.js"
import { onlyCopyIn } from "./worktreeFiles.js"

/**
 * Something that a command would destroy. `id` names an entry in table.ts. `path` is set if the command's text does not
 * show which path would be lost.
 */
export interface Loss {
  readonly id: string
  readonly path?: string
}

const isBelow = (folder: string, path: string): boolean => path.startsWith(folder === "/" ? "/" : `${folder}/`)

const real = (path: string): string => realPathOf(path) ?? path

/** Deleting a link removes only the link. With a slash after its name, the command acts on the link's target. */
const resolved = (path: string, followsLink: boolean): string =>
  followsLink ? real(path) : posix.join(real(posix.dirname(path)), posix.basename(path))

const isTemporary = (path: string): boolean => {
  const home = real(homedir())
  return (
    [tmpdir(), "/tmp", "/var/tmp", "/dev/shm"]
      .flatMap((folder) => [folder, real(folder)])
      .filter((folder) => isBelow(folder, path) && path !== `${folder}/*`)
      // A home folder may itself be inside the temporary folder. The files in it are still not temporary.
      .some((folder) => !isBelow(home, `${path}/`) || isBelow(home, folder))
  )
}

/**
 * A path that starts in the project and leaves it, through `..` or a link, counts as outside. That holds even if the
 * project itself is inside the temporary folder.
 */
const placeOf = (root: string, written: string, path: string): "project" | "temporary" | "outside" => {
  if (isBelow(root, `${path}/`)) return "project"
  return isTemporary(path) && !isBelow(root, `${written}/`) && !isBelow(path, root) ? "temporary" : "outside"
}

const repositoryData =
  /(?:^|\/)\.git(?:$|\/(?:\*|HEAD|packed-refs|objects|refs|reftable|logs|modules)(?:\/|$)(?!.*(?:\.lock$|tmp_)))/

const isDisposable = (name: string): boolean => isMadeAgain(name, true)

const ignoredLosses = (root: string, path: string, folders: ReadonlyArray<string>): Array<Loss> =>
  folders
    // Husky writes this folder at every installation.
    .filter((folder) => !folder.endsWith("/.husky/_"))
    .filter((folder) => ![posix.basename(folder), ...path.slice(folder.length).split("/")].some(isDisposable))
    .map((folder) => ({ id: "delete-ignored", path: posix.relative(root, folder) }))

const isRealFolder = (path: string): boolean => unlessUnreadable(() => lstatSync(path).isDirectory()) === true

const textOf = (path: string): string => unlessUnreadable(() => readBytes(path).toString()) ?? ""

/**
 * The history holds neither the files of another worktree nor the commits of a nested repository. A fresh clone or a
 * scaffold with its one commit has nothing to lose but its files, so the reflog must show a later commit.
 */
const nestedLosses = (root: string, folder: string): Array<Loss> => {
  const path = posix.relative(root, folder)
  if (/\/worktrees\/[^/]+$/.test(textOf(`${folder}/.git`))) return [{ id: "git-remove-worktree", path }]
  if (/\tcommit(?! \(initial\))/.test(textOf(`${folder}/.git/logs/HEAD`))) return [{ id: "delete-git", path }]
  return isDisposable(posix.basename(folder)) ? [] : foldersIn(folder).flatMap((each) => nestedLosses(root, each))
}

/** A log or a file of a build can be made again, so it may go at any size. */
const isTooLargeToSave = (path: string, local: string): boolean => {
  const size = unlessUnreadable(() => lstatSync(path, { throwIfNoEntry: false })?.size) ?? 0
  const mayGo = isMadeAgain(local, false) || local.split("/").some(isDisposable)
  return size > defaultMaxStoreBytes * shareForDeletions && !mayGo
}

const lossesInProject = (root: string, path: string, isWhole: boolean): Array<Loss> => {
  const local = path.slice(root.length + 1)
  if (repositoryData.test(local) || (isWhole && matchesName(local, ".git"))) return [{ id: "delete-git" }]
  if (local === "") return [{ id: "delete-project" }]
  if (isTooLargeToSave(path, local)) return [{ id: "delete-large", path: local }]
  const folder = path.replace(/\/\*$/, "")
  const isAllOfIt = isWhole && folder !== root && isRealFolder(folder)
  return isAllOfIt
    ? [...nestedLosses(root, folder), ...ignoredLosses(root, folder, ignoredFoldersAt(root, folder))]
    : []
}

const lossesOfDeleting = (root: string, cwd: string, word: string, isRecursive: boolean): Array<Loss> => {
  const written = pathFrom(cwd, word)
  if (written.startsWith(unknown)) {
    const isOutput = isOutputFolder(word.replace(/^\.\/|\/$/g, "")) || isDependencyFolder(posix.basename(word))
    return isRecursive && !isOutput ? [{ id: "delete-unknown" }] : []
  }
  const named = `/${folded(written)}`
  return [...new Set([named, ...pathsMatching(written)])].flatMap((each) => {
    const path = resolved(each, /\/\.?$|^\.$/.test(word))
    const place = placeOf(root, written, path)
    // A folder that is named outright counts as deleted whole, even without `-r`. That is how `find FOLDER -delete`
    // arrives here, and no other command names a folder without `-r`.
    if (place === "project") return lossesInProject(root, path, isRecursive || (each === named && !word.endsWith("*")))
    return place === "temporary" ? [] : [{ id: isBelow(path, root) ? "delete-project" : "delete-outside" }]
  })
}

/**
 * `git clean -x` on the whole project is allowed only if there are ignored folders and all of them are build output. If
 * there are none, as in a fresh checkout, it is refused, because `git clean` without `-x` does the same job.
 */
const lossesOfCleaning = (root: string, program: Program): Array<Loss> => {
  const spared = ignoring(hasFlag(program, "x") ? flagValues(program, "exclude").join("\n") : "")
  const words = textsOf(program).slice(1)
  return (words.length > 0 ? words : ["."]).flatMap((word) =>
    pathsMatching(pathFrom(program.cwd, word.replace(/^:.*/s, "."))).flatMap((path) => {
      if (!isBelow(root, `${path}/`) || !isRealFolder(path)) return []
      const folders = ignoredFoldersAt(root, path)
      if (path === root && folders.every((folder) => folder.endsWith("/.polydeukes"))) return [{ id: "delete-ignored" }]
      const deleted = folders.filter((folder) => !spared.ignores(`${posix.relative(root, folder)}/`))
      return ignoredLosses(root, path, deleted)
    })
  )
}

/** These commands discard uncommitted work. The history can restore such work only inside the project. */
const discarding = ["git clean", "git reset --hard", "git checkout ... .", "git checkout --force", "git restore"].map(
  formOf
)

export const discardsWork = (program: Program): boolean =>
  discarding.some((form) => matchForm(form, program.name, program) !== undefined)

const removingWorktree = formOf("git worktree remove")

const placeOfFolder = (root: string, written: string): ReturnType<typeof placeOf> | undefined =>
  written.startsWith(unknown) ? undefined : placeOf(root, written, real(`/${folded(written)}`))

/** Each worktree has a history of its own, so what is deleted in it is judged from its own root. */
const rootOfWorktree = (root: string, folder: string): string => {
  if (folder.startsWith(unknown) || placeOfFolder(root, folder) === "temporary") return root
  const other = worktreeAt(worktreesOf(root), real(folder))?.root ?? root
  return other !== root && isBelow(other, `${real(folder)}/`) && configRootOf(other) !== undefined ? other : root
}

const lossesOfRemoving = (root: string, program: Program): Array<Loss> => {
  const word = textsOf(program).at(-1)!
  const written = pathFrom(program.cwd, word)
  if (placeOfFolder(root, written) === "temporary") return []
  if (hasFlag(program, "force")) return [{ id: "git-remove-worktree" }]
  const worktrees = worktreesOf(root)
  const removed = worktreeNamed(worktrees, word) ?? worktrees.find(({ top }) => top === real(written))
  const others = worktrees.filter((each) => each !== removed).map(({ top }) => top)
  const file = removed && onlyCopyIn(removed.top, others)
  return file ? [{ id: "delete-worktree-files", path: posix.relative(root, file) }] : []
}

const droppingStash = ["git stash drop|clear", "git update-ref -d refs/stash"].map(formOf)

/** A linked worktree shares the stashes of its repository, so the disk must show a `.git` folder. */
const isInScratchRepository = (root: string, program: Program): boolean => {
  if (program.isElsewhere || hasFlag(program, "git-dir", "work-tree") || !isFolder(program.cwd)) return false
  const top = topAround(real(program.cwd))
  const isTemporaryFolder = (folder: string): boolean => placeOfFolder(root, folder) === "temporary"
  return top !== undefined && isRealFolder(`${top}/.git`) && [program.cwd, top].every(isTemporaryFolder)
}

const lossesOfGit = (root: string, program: Program, rootFor: typeof rootOfWorktree): Array<Loss> => {
  const { cwd } = program
  if (droppingStash.some((form) => matchForm(form, "git", program) !== undefined)) {
    return isInScratchRepository(root, program) ? [] : [{ id: "git-drop-stash" }]
  }
  if (matchForm(removingWorktree, "git", program) !== undefined) return lossesOfRemoving(root, program)
  if (!discardsWork(program)) return []
  const own = rootFor(root, cwd)
  const place = placeOfFolder(own, cwd)
  if (place === "outside") return [{ id: "delete-outside" }]
  if (place === "temporary" || textsOf(program)[0] !== "clean" || !hasFlag(program, "x", "X")) return []
  return place === undefined ? [{ id: "delete-unknown" }] : lossesOfCleaning(own, program)
}

/**
 * Lists what the program would delete beyond recovery. `root` must have its links resolved. Unless `savesWorktrees` is
 * false, the other worktrees are taken to get a checkpoint as well.
 */
export const lossesOf = (root: string, program: Program, savesWorktrees: boolean = true): Array<Loss> => {
  const rootFor = savesWorktrees ? rootOfWorktree : () => root
  const { name, cwd, flags } = program
  if (name === "git") return lossesOfGit(root, program, rootFor)
  const words = textsOf(program).filter(Boolean)
  if (name === "rsync" && words.length > 1 && flags.some((flag) => /^del(?:$|ete)/.test(flag.name))) {
    const target = words.at(-1)!
    return /^[^/]*:/.test(target) ? [{ id: "delete-outside" }] : lossesOfDeleting(root, cwd, target, true)
  }
  if (program.isThrowaway || !["rm", "unlink", "rimraf", "del-cli"].includes(name)) return []
  const isRecursive = hasFlag(program, "recursive") || name === "rimraf" || name === "del-cli"
  return words.flatMap((word) =>
    lossesOfDeleting(rootFor(root, posix.dirname(pathFrom(cwd, word))), cwd, word, isRecursive)
  )
}
