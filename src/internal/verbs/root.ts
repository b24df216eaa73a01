import { realpathSync } from "node:fs"
import { resolve } from "node:path"
import { Unjudged } from "../../Verdict.js"

/** Resolves the root as a process that started there would see it, or says why no process could start there. */
export const enterRoot = (root: string): string | Unjudged => {
  const absolute = resolve(root)
  try {
    // With a final slash, the call fails if the root is a file.
    return realpathSync.native(`${absolute}/`)
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException
    const cause =
      code === "ENOENT" ? "does not exist" : code === "ENOTDIR" ? "is not a folder" : `cannot be entered (${code})`
    return new Unjudged({ kind: "Spawn", reason: `the root ${absolute} ${cause}` })
  }
}
