// An account of a folder that shares no code with the transactions that it checks.
import { spawnSync } from "node:child_process"
import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs"

/** Every path, in Latin-1, with its kind, mode and content. It leaves out git's folders and the judge's records. */
export const filesIn = (root: string, folder = "", found: Record<string, string> = {}) => {
  const at = (path: string) => Buffer.concat([Buffer.from(root), Buffer.from(`/${path}`, "latin1")])
  for (const name of readdirSync(at(folder), "latin1")) {
    if (name === ".git" || name === ".polydeukes") continue
    const path = folder + name
    const stats = lstatSync(at(path))
    const mode = (stats.mode & 0o7777).toString(8)
    if (stats.isSymbolicLink()) found[path] = `link ${readlinkSync(at(path), "latin1")}`
    else if (stats.isFile()) found[path] = `file ${mode} ${readFileSync(at(path), "latin1")}`
    else found[path] = `${stats.isDirectory() ? "folder" : "special"} ${mode}`
    if (stats.isDirectory()) filesIn(root, `${path}/`, found)
  }
  return found
}

export const stateOf = (root: string) => {
  const ask = (...args: Array<string>) => spawnSync("git", args, { cwd: root, encoding: "latin1" }).stdout
  return {
    files: filesIn(root),
    index: ask("ls-files", "--stage"),
    branch: ask("symbolic-ref", "--quiet", "HEAD"),
    commit: ask("rev-parse", "--quiet", "--verify", "HEAD")
  }
}
