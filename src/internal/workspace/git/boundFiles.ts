// Reads the staged or committed text of the files that rules read through a `file` source.
import * as Effect from "effect/Effect"
import { statSync } from "node:fs"
import type { Unjudged } from "../../../Verdict.js"
import { maxBytes } from "../../core/limits.js"
import type { FileVersions } from "../../core/request.js"
import { invalidInput, tooLarge } from "../../verbs/failures.js"
import type { Repository } from "./repository.js"
import { toLatin1, fromLatin1 } from "./run.js"
import { asId } from "./trees.js"

const isFileOnDisk = (path: string): boolean => {
  try {
    return statSync(path).isFile()
  } catch {
    // If the file cannot be seen on disk, the version in the tree is the only one.
    return false
  }
}

/**
 * Returns the file's text in the tree. The result is `null` if the tree has no such text file, and `undefined` if rules
 * should read the disk.
 */
const versionOf = Effect.fnUntraced(function* (repository: Repository, tree: string, path: string) {
  const { git, root, prefix, isInWorkTree } = repository
  if (path.includes("\n")) return yield* Effect.fail(invalidInput(`git cannot look up ${JSON.stringify(path)}`))
  const stdin = `${tree}:${toLatin1(prefix + path)}`
  const answer = yield* git(["cat-file", "--batch-check", "--follow-symlinks"], { stdin })
  // A link that leaves the repository, or leads to a file that git does not hold, can only be followed on disk.
  if (/^(symlink|dangling) /.test(answer)) return undefined
  const [, id, size] = /^(\w+) blob (\d+)\n$/.exec(answer) ?? []
  const isOnDisk = isFileOnDisk(`${root}/${path}`)
  if (id === undefined) {
    if (!isOnDisk || !isInWorkTree) return isOnDisk ? null : undefined
    // A file that is ignored, or is in a submodule, has no version other than the one on disk.
    const seen = yield* git(["ls-files", "--cached", "--others", "--exclude-standard", "--", `:(literal)${path}`])
    return seen === "" ? undefined : null
  }
  // `hash-object` applies the file's filters, so a checkout with CRLF still counts as the same version.
  if (isOnDisk && (yield* asId(git(["hash-object", "--", path]))) === id) return undefined
  if (Number(size) > maxBytes) return yield* Effect.fail(tooLarge(`${JSON.stringify(path)}, which a rule reads,`))
  const content = yield* git(["cat-file", "blob", id])
  return content.includes("\0") ? null : fromLatin1(content)
})

/** Returns the tree's version of each of these files that differs from the file on disk. */
export const versionsIn = (
  repository: Repository,
  tree: string,
  paths: ReadonlyArray<string>
): Effect.Effect<FileVersions, Unjudged> =>
  Effect.map(
    Effect.forEach(paths, (path) => versionOf(repository, tree, path), { concurrency: 4 }),
    (versions) =>
      Object.fromEntries(paths.flatMap((path, i) => (versions[i] === undefined ? [] : [[path, versions[i]]])))
  )
