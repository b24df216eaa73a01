// Says why a file was judged although `git status` does not show it.
import * as Effect from "effect/Effect"
import { posix } from "node:path"
import { type Repository, withRepository } from "./repository.js"
import { toLatin1, fromLatin1, endWithNul, splitAtNul } from "./run.js"

const inQuotes = (latin1: string): string => JSON.stringify(fromLatin1(latin1))

export const asIgnorePattern = (path: string): string => `/${path.replace(/[\\*?[]| $/g, "\\$&")}`

const whyIgnoredCounts = (path: string, source: string): string => {
  const [folder, name] = [posix.dirname(path), posix.basename(path)]
  const hidden = `${inQuotes(path)} is hidden from git status by ${inQuotes(source)}`
  if (name !== ".gitignore") {
    const advice = `To ignore it, add ${inQuotes(asIgnorePattern(path))} to the project's .gitignore.`
    return `${hidden}, but counts, since only the project's .gitignore files can exclude a file. ${advice}`
  }
  const advice =
    folder === "."
      ? "Commit it with git add --force."
      : `To ignore it, add ${inQuotes(`${asIgnorePattern(folder)}/`)} to the project's .gitignore.`
  return `${hidden}, but counts, since a new .gitignore could hide any file beside it. ${advice}`
}

const whyFlaggedCounts = (path: string, flag: string): string =>
  `${inQuotes(path)} is hidden from git status by its ${flag} flag, but counts, since it differs from the commit. ` +
  `Restore it, or see the change after git update-index --no-${flag}.`

const whyUntrackedCounts = (path: string): string =>
  `${inQuotes(path)} is hidden from git status by status.showUntrackedFiles, but counts, since it is a new file. ` +
  `To ignore it, add ${inQuotes(asIgnorePattern(path))} to the project's .gitignore.`

const explain = Effect.fnUntraced(function* ({ git }: Repository, paths: ReadonlySet<string>) {
  const notes = new Map<string, string>()
  for (const entry of splitAtNul(yield* git(["ls-files", "-z", "-v"]))) {
    const [flag, path] = [entry.charAt(0), entry.slice(2)]
    if (!paths.has(path) || !/[a-zS]/.test(flag)) continue
    notes.set(path, whyFlaggedCounts(path, /s/i.test(flag) ? "skip-worktree" : "assume-unchanged"))
  }

  const others = ["ls-files", "-z", "--others", "--", ...[...paths].map((path) => `:(literal)${fromLatin1(path)}`)]
  const untracked = splitAtNul(yield* git(others)).filter((path) => paths.has(path))
  const showsUntracked = (yield* git(["config", "--default=yes", "status.showUntrackedFiles"])).trim()
  if (/^(no|false|off|0)$/i.test(showsUntracked))
    for (const path of untracked) notes.set(path, whyUntrackedCounts(path))

  // A leading `./` keeps git from reading a name that starts with `:` as pathspec magic.
  const stdin = endWithNul(untracked.map((path) => `./${path}`))
  const matches = yield* git(["check-ignore", "-z", "--verbose", "--stdin"], { stdin, accept: [1] })
  for (const [, source, pattern, path] of matches.matchAll(/([^\0]*)\0\d+\0([^\0]*)\0\.\/([^\0]*)\0/g)) {
    if (!pattern!.startsWith("!")) notes.set(path!, whyIgnoredCounts(path!, source!))
  }
  return [...notes.values()]
})

/**
 * Returns an explanation for each of these root-relative paths that is in the working tree's diff but not in `git
 * status`.
 */
export const explainHidden = (repoRoot: string, paths: ReadonlyArray<string>): Effect.Effect<ReadonlyArray<string>> =>
  paths.length === 0
    ? Effect.succeed([])
    : Effect.matchEffect(
        withRepository(repoRoot, "usual", (repository) => explain(repository, new Set(paths.map(toLatin1)))),
        // The notes only help to explain a refusal, so a failure to make them is ignored.
        { onSuccess: Effect.succeed, onFailure: () => Effect.succeed([]) }
      )
