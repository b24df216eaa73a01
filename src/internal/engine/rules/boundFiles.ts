import { statSync } from "node:fs"
import { errorCode, fail } from "../../core/fault.js"
import { maxBytes } from "../../core/limits.js"
import type { FileVersions } from "../../core/request.js"
import { own } from "../../core/values.js"
import { escapeName } from "../runtime/escapes.js"
import { readBytes } from "../runtime/files.js"
import type { Run } from "../runtime/run.js"
import { refuseAsTooLarge } from "../runtime/tooLarge.js"
import type { Declaration } from "./declaration.js"

/** Maps the root-relative path of each file that a rule reads to its text. A missing or binary file has no text. */
export type BoundFiles = ReadonlyMap<string, string | undefined>

const readFromDisk = (root: string, path: string): string | null => {
  try {
    // `stat` comes first because building the error for a missing file takes longer than the whole check.
    const stats = statSync(`${root}/${path}`, { throwIfNoEntry: false })
    if (stats === undefined || stats.isDirectory()) return null
    if (stats.size <= maxBytes) return readBytes(`${root}/${path}`).toString()
  } catch (error) {
    if (["ENOENT", "EISDIR", "ENOTDIR"].includes(errorCode(error) ?? "")) return null
    return fail(escapeName(`cannot read ${path}: ${(error as Error).message}`))
  }
  return refuseAsTooLarge(`${escapeName(path)}, which a rule reads, has`, maxBytes, "bytes")
}

export const readBoundFiles = (
  declarations: ReadonlyArray<Declaration>,
  { root, deadline }: Run,
  versions: FileVersions = {}
): BoundFiles => {
  const files = new Map<string, string | undefined>()
  for (const { boundPaths } of declarations) {
    for (const path of boundPaths) {
      if (files.has(path)) continue
      deadline.check()
      const version = own(versions, path)
      const text = version === undefined ? readFromDisk(root, path) : version
      files.set(path, text === null || text.includes("\0") ? undefined : text)
    }
  }
  return files
}
