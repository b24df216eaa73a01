import { execFileSync } from "node:child_process"
import { mkdirSync, writeFileSync } from "node:fs"
import { resolve } from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import { emptyFolder } from "./workloads.js"

export const cli = resolve("dist/bin/pdks-effect.cjs")

export const git = (cwd: string, ...args: Array<string>) =>
  execFileSync("git", ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "-c", "gc.auto=0", ...args], {
    cwd
  })

export const editedFile = "package0/part0/unit0/file0.ts"

/** A committed tree under the starter config, with ten files in each folder, three folders deep. */
export const makeTree = async (files: number) => {
  const root = emptyFolder()
  for (let index = 0; index < files; index++) {
    const folder = `${root}/package${Math.floor(index / 1000)}/part${Math.floor(index / 100) % 10}/unit${Math.floor(index / 10) % 10}`
    if (index % 10 === 0) mkdirSync(folder, { recursive: true })
    writeFileSync(`${folder}/file${index % 10}.ts`, `export const value = ${index % 500}\n`.repeat(40))
  }
  writeFileSync(`${root}/.gitignore`, ".env\nnode_modules/\n")
  writeFileSync(`${root}/.env`, "API_TOKEN=b3nchm4rk-0nly-7f3a9c2e51\n")
  git(root, "init", "--quiet", "--initial-branch=main")
  execFileSync(process.execPath, [cli, "init"], { cwd: root })
  git(root, "add", "--all")
  git(root, "commit", "--quiet", "--message=start")
  // Git rereads files that are as new as its index, which would flatter every ratio to it.
  await sleep(1100)
  git(root, "status")
  return root
}
