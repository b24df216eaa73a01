// Looks on disk for the paths that a command names.
import { lstatSync, readdirSync, statSync } from "node:fs"
import { posix } from "node:path"
import { unlessUnreadable } from "../runtime/files.js"
import { folded } from "../runtime/paths.js"

export const isFolder = (path: string): boolean =>
  unlessUnreadable(() => statSync(path, { throwIfNoEntry: false })?.isDirectory()) === true

export const foldersIn = (folder: string): Array<string> =>
  (unlessUnreadable(() => readdirSync(folder, { withFileTypes: true })) ?? [])
    .filter((entry) => entry.isDirectory() && entry.name !== ".git")
    .map(({ name }) => posix.join(folder, name))

const exists = (path: string): boolean =>
  unlessUnreadable(() => lstatSync(path, { throwIfNoEntry: false })) !== undefined

/** Whether a glob without slashes matches this name. As in a shell, a wildcard does not match a leading dot. */
export const matchesName = (glob: string, name: string): boolean => {
  if (name.startsWith(".") && !glob.startsWith(".")) return false
  const source = glob.replace(/\[[!^]?[\w.]+\]|\[[!^]?(?:a-z|A-Z|0-9)+\]|\*+|[^\w]/g, (token) => {
    if (token.startsWith("*")) return ".*"
    return token === "?" ? "." : token.length > 1 ? token.replace("!", "^") : `\\${token}`
  })
  // Each wildcard multiplies the time that a match can take, so a glob with many of them is assumed to match.
  return source.split(".*").length > 6 || new RegExp(`^${source}$`, "s").test(name)
}

const mostMatches = 10_000

/** Expands an absolute glob and resolves `..` in it. As in a shell, a glob that matches nothing expands to itself. */
export const pathsMatching = (glob: string): Array<string> => {
  const path = `/${folded(glob)}`
  if (!/[*?[]/.test(path)) return [path]
  let paths = [""]
  for (const name of path.slice(1).split("/")) {
    paths = paths.slice(0, mostMatches).flatMap((folder) => {
      if (exists(`${folder}/${name}`)) return `${folder}/${name}`
      const names = /[*?[]/.test(name) ? (unlessUnreadable(() => readdirSync(`${folder}/`)) ?? []) : []
      return names.filter((each) => matchesName(name, each)).map((each) => `${folder}/${each}`)
    })
  }
  return paths.length > 0 ? paths : [path]
}
