// Which paths git ignores. Git would answer from today's ignore files, and an action could hide its work by editing
// them, so the patterns are matched here, from the text that the checkpoint saved.
import ignore, { type Ignore } from "ignore"
import { posix } from "node:path"
import type { Extent } from "../store/format.js"

interface IgnoreFile {
  readonly patterns: Ignore
  /** Gives a path from the root as it is seen from this file's folder. */
  readonly locate: (path: string) => string
}

/** The ignore files that apply in a folder, the nearest first. */
export type Ignores = ReadonlyArray<IgnoreFile>

const newPatterns = (): Ignore => ignore({ ignorecase: false, allowRelativePaths: true })

const readIgnoreFile = (bytes: string, locate: IgnoreFile["locate"]): IgnoreFile => ({
  patterns: newPatterns().add(bytes.replace(/^\xEF\xBB\xBF/, "")),
  locate
})

export const ignoresAbove = (files: Extent["ignoreFiles"]): Ignores =>
  files.map(({ text, toRoot }) => readIgnoreFile(text, (path) => posix.join(toRoot, path))).reverse()

export const withIgnoreFile = (outer: Ignores, folder: string, bytes: string): Ignores => [
  readIgnoreFile(bytes, (path) => (folder === "" ? path : path.slice(folder.length + 1))),
  ...outer
]

/** A folder's path must end with a slash. */
export const isIgnored = (ignores: Ignores, path: string): boolean => {
  for (const { patterns, locate } of ignores) {
    const { ignored, unignored } = patterns.test(locate(path))
    if (ignored || unignored) return ignored
  }
  return false
}

/**
 * A nearer ignore file can un-ignore a folder. The library would still ignore its contents, so the outer patterns get
 * an exception.
 */
export const insideFolder = (ignores: Ignores, folder: string): Ignores =>
  ignores.map((file) => {
    const local = file.locate(`${folder}/`)
    if (!file.patterns.ignores(local)) return file
    return {
      ...file,
      patterns: newPatterns()
        .add(file.patterns)
        .add(`!/${local.replace(/[\\*?[]/g, "\\$&")}`)
    }
  })
