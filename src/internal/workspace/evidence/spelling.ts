// Some disks, such as a Mac's, treat names that differ only in letter case or Unicode form as the same name.
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import { posix } from "node:path"
import { caseless } from "../../engine/runtime/paths.js"
import { entryAt } from "./disk.js"

const inOtherCase = (name: string): string =>
  name.replace(/[a-z]/gi, (letter) => (letter < "a" ? letter.toLowerCase() : letter.toUpperCase()))

// If the look-up fails, the path is assumed to exist. That is safe, because it only adds names to judge.
const isThere = (fs: FileSystem, path: string): Effect.Effect<boolean> =>
  Effect.orElseSucceed(fs.exists(path), () => true)

// A folder that can be entered may still refuse to be listed. The names in it are then used as the caller spelled them.
const namesIn = (fs: FileSystem, folder: string): Effect.Effect<ReadonlyArray<string>> =>
  Effect.orElseSucceed(fs.readDirectory(folder), () => [])

/**
 * A quick test of whether an existing path may be spelled differently on disk. The spelling is certainly right if the
 * local disk has the path, and does not have it in another letter case.
 */
export const mayBeMisspelt = (existing: string): boolean => {
  const [, folder, name] = /^(.*\/)([^/]*[a-z][^/]*)/is.exec(existing) ?? []
  return entryAt(existing) === undefined || (name !== undefined && entryAt(folder + inOtherCase(name)) !== undefined)
}

/**
 * Respells each existing name in an absolute path as its folder lists it. If the path is inside `root`, that part is
 * kept as it is.
 */
export const asOnDisk: (fs: FileSystem, root: string, path: string) => Effect.Effect<string> = Effect.fnUntraced(
  function* (fs, root, path) {
    let spelled = path.startsWith(`${root}/`) ? root : ""
    for (const name of path.slice(spelled.length).split("/").filter(Boolean)) {
      const [listed, key] = [yield* namesIn(fs, spelled || "/"), caseless(name)]
      const alike = listed.includes(name) ? undefined : listed.find((each) => caseless(each) === key)
      spelled += `/${alike !== undefined && (yield* isThere(fs, `${spelled}/${name}`)) ? alike : name}`
    }
    return spelled || "/"
  }
)

/**
 * Whether the folder that holds this path ignores letter case. If it has no name to test that with, the nearest folder
 * above it decides.
 */
export const foldsCaseAt: (fs: FileSystem, path: string) => Effect.Effect<boolean> = Effect.fnUntraced(
  function* (fs, path) {
    const folder = posix.dirname(path)
    const names = new Set(yield* namesIn(fs, folder))
    for (const name of names) {
      const isTelling = !names.has(inOtherCase(name)) && (yield* isThere(fs, posix.join(folder, name)))
      if (isTelling) return yield* isThere(fs, posix.join(folder, inOtherCase(name)))
    }
    return folder !== "/" && (yield* foldsCaseAt(fs, folder))
  }
)
