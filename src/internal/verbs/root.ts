import { realpathSync } from "node:fs"
import { resolve } from "node:path"
import { Unjudged } from "../../Verdict.js"

/** The root as a process started in it would see it, or why none can start there. */
export const enterRoot = (root: string): string | Unjudged => {
  const absolute = resolve(root)
  try {
    // The final slash makes a file fail.
    return realpathSync.native(`${absolute}/`)
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException
    const cause =
      code === "ENOENT" ? "does not exist" : code === "ENOTDIR" ? "is not a folder" : `cannot be entered (${code})`
    return new Unjudged({ kind: "Spawn", reason: `the root ${absolute} ${cause}` })
  }
}
