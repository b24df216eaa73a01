import { execFileSync } from "node:child_process"
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync
} from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join } from "node:path"
import { afterAll } from "vitest"

const folders: Array<string> = []
afterAll(() => folders.splice(0).forEach((folder) => rmSync(folder, { recursive: true, force: true })))

export type Files = Record<string, string | Uint8Array | object>

/** Writes files under `root`; an object is written as JSON. */
export const write = (root: string, files: Files) => {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true })
    const isData = typeof content === "string" || content instanceof Uint8Array
    writeFileSync(join(root, name), isData ? content : JSON.stringify(content))
  }
}

/** A scratch folder, with a space and an accent in its name, that is removed after the test file. */
export const project = (files: Files = {}) => {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "pdks é-")))
  folders.push(root)
  write(root, files)
  return root
}

/** A project in which `vault` is protected. */
export const vaultProject = (files: Files = {}) =>
  project({ "polydeukes.config.yaml": "protectedPaths:\n  - vault\n", ...files })

/** The telemetry rows, less their timestamps. */
export const rows = (root: string, log = ".polydeukes/roi.log") =>
  existsSync(join(root, log))
    ? readFileSync(join(root, log), "utf8")
        .split("\n")
        .slice(0, -1)
        .map((line) => line.split("\t").slice(1))
    : []

export const git = (root: string, ...args: Array<string>) =>
  execFileSync("git", ["-c", "user.name=test", "-c", "user.email=test@example.invalid", ...args], {
    cwd: root,
    env: {
      PATH: process.env.PATH,
      GIT_CONFIG_GLOBAL: "/dev/null",
      GIT_CONFIG_NOSYSTEM: "1",
      GIT_DEFAULT_REF_FORMAT: process.env.GIT_DEFAULT_REF_FORMAT
    },
    encoding: "utf8",
    maxBuffer: Infinity,
    stdio: "pipe"
  })

export const commitAll = (root: string) => {
  git(root, "init", "--quiet", "--initial-branch=main")
  git(root, "add", "--all")
  git(root, "commit", "--quiet", "--allow-empty", "--message=step")
  return root
}

export const linked = (root: string, links: Record<string, string | Buffer>) => {
  for (const [name, target] of Object.entries(links)) {
    mkdirSync(dirname(join(root, name)), { recursive: true })
    symlinkSync(target, join(root, name))
  }
  return root
}
