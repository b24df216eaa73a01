// The staged or committed text of the files that rules bind.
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
    // The tree's version is then the only one.
    return false
  }
}

/** `null` for no such file, and `undefined` where the disk holds the version to read. */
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
    // A file that is ignored, or lies in a submodule, has no other version than the one on disk.
    const seen = yield* git(["ls-files", "--cached", "--others", "--exclude-standard", "--", `:(literal)${path}`])
    return seen === "" ? undefined : null
  }
  // Through the file's filters, so that a checkout with CRLF still counts as the same version.
  if (isOnDisk && (yield* asId(git(["hash-object", "--", path]))) === id) return undefined
  if (Number(size) > maxBytes) return yield* Effect.fail(tooLarge(`${JSON.stringify(path)}, which a rule reads,`))
  const content = yield* git(["cat-file", "blob", id])
  return content.includes("\0") ? null : fromLatin1(content)
})

/** The tree's versions of those files that differ from the ones on disk. */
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
