// `git worktree remove` keeps a worktree that has uncommitted work, but it deletes ignored files without asking.
import { lstatSync, readdirSync } from "node:fs"
import { posix } from "node:path"
import { isCacheFile, isMadeAgain } from "../../../core/disposable.js"
import { defaultMaxFileBytes } from "../../../core/limits.js"
import { readBytes, unlessUnreadable } from "../../runtime/files.js"
import { type IgnoreFiles, ignoreFilesOf, ignoresPath, withIgnoreFile } from "./ignored.js"

/** Installing, building and testing leave these behind. They are matched only against paths that git ignores. */
const writtenByTools: ReadonlyArray<RegExp> = [
  /(?:^|\/)(?:\.husky\/_|\.yarn|\.nx|\.bundle|next-env\.d\.ts|\.claude\/settings\.local\.json)$/,
  /(?:^|\/)(?:logs?|\.[\w.-]*cache|Thumbs\.db|\.rspec_status|package-lock\.json|pnpm-lock\.yaml)$/,
  /(?:^|\/)(?:TestResults|(?:test|blob)-reports?|allure-results|\.coverage\..+|(?:coverage|junit)[\w.-]*\.(?:xml|json|out|html))$/,
  /\.(?:lock|pid|lcov|gcda|gcno|profraw|[cm]?js\.map|css\.map|d\.ts\.map|so|dylib|dll|a)$/
]

const isWrittenByTool = (local: string): boolean => writtenByTools.some((pattern) => pattern.test(local))

const sizeOf = (file: string): number | undefined => unlessUnreadable(() => lstatSync(file).size)

/** Comparing large files would take too long, so such a file counts as a copy if it has the same name and size. */
const isCopyOf = (file: string, original: string): boolean =>
  sizeOf(file) === sizeOf(original) &&
  (sizeOf(file)! > defaultMaxFileBytes || unlessUnreadable(() => readBytes(file).equals(readBytes(original))) === true)

/**
 * Finds an ignored file in the worktree at `top` that no tool makes again, and that none of the `others` has. The
 * result is absolute.
 */
export const onlyCopyIn = (top: string, others: ReadonlyArray<string>): string | undefined => {
  const search = (folder: string, outer: IgnoreFiles, isInIgnored: boolean): string | undefined => {
    const files = withIgnoreFile(outer, folder)
    for (const entry of unlessUnreadable(() => readdirSync(folder, { withFileTypes: true })) ?? []) {
      const path = `${folder}/${entry.name}`
      const local = posix.relative(top, path)
      const isIgnored = isInIgnored || ignoresPath(files, entry.isDirectory() ? `${path}/` : path)
      const isDisposable = isMadeAgain(entry.name, entry.isDirectory()) || isCacheFile(entry.name)
      if (local === ".git" || (isIgnored && (isDisposable || isWrittenByTool(local)))) continue
      const found = entry.isDirectory() ? search(path, files, isIgnored) : undefined
      if (found !== undefined) return found
      if (!isIgnored || !entry.isFile() || sizeOf(path) === 0) continue
      const originals = [`${path}.example`, ...others.map((other) => `${other}/${local}`)]
      if (!originals.some((original) => isCopyOf(path, original))) return path
    }
    return undefined
  }
  return search(top, ignoreFilesOf(top), false)
}
