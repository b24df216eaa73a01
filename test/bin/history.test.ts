import { execa } from "execa"
import { expect, it } from "vitest"
import * as Rules from "../../src/Rules.js"
import { bin } from "../support/calls.js"
import { env, exists, read, repository, sh } from "../Transaction/support.js"

const cli = (cwd: string, ...args: Array<string>) =>
  execa(process.execPath, [bin("pdks-effect"), ...args], { cwd, env, extendEnv: false, reject: false })

it("shows each command beside its last verdict, and takes one back", async () => {
  const root = repository()
  for (const command of ["ls", "echo two | tee app.txt new", "rm vault/key", "rm v*/k*\ntouch kept"])
    await cli(root, "exec", command)
  const lines = (await cli(root, "history")).stdout.split("\n")
  expect(lines.map((line) => line.split(/ {2,}/).slice(2))).toEqual([
    ["Blocked", "exec", "rm v*/k* touch kept", "self-mod; 1 file undone; 1 file kept"],
    ["Blocked", "exec", "rm vault/key", "shell-mod"],
    ["Upheld", "exec", "echo two | tee app.txt new", "2 files changed"],
    ["Upheld", "exec", "ls"]
  ])
  const refused = (await cli(root, "history", "--refused", "--json")).stdout.split("\n").map((line) => JSON.parse(line))
  expect(refused.map(({ verdict }) => verdict)).toEqual(["Blocked", "Blocked"])
  expect((await cli(root, "history", refused[0].id)).stdout).toMatch(
    /self-mod[^]*deleted vault\/key {2}\(undone\)[^]*\n-secret/
  )
  expect((await cli(root, "history", "--rules")).stdout).toMatch(/self-mod +1 +0/)

  expect((await cli(root, "undo", "--", "new")).stdout).toMatch(/^Undid \w+ \(echo two .*\): removed new\./)
  await cli(root, "undo", lines[2]!.slice(0, 8))
  expect([read(root, "app.txt"), exists(root, "new"), exists(root, "kept")]).toEqual(["one\n", false, true])
})

it("finds the root from a subfolder, and takes paths from there", async () => {
  const root = repository({ "sub/a": "old", "sub/b": "old" })
  await cli(root, "exec", "echo new | tee sub/a sub/b")
  await cli(`${root}/sub`, "undo", "--", "a")
  expect([read(root, "sub/a"), read(root, "sub/b")]).toEqual(["old", "new\n"])
})

it("brings back what a command plainly deletes, although a checkpoint would leave it out", async () => {
  const root = repository({ ".gitignore": ".polydeukes/\ndata/\n" })
  sh(root, "mkdir data; cd data; seq 2100 | xargs touch; echo rows > 7; cd ..; head -c 5000 /dev/zero > video")
  const exec = (command: string) => cli(root, "exec", "--max-file-bytes", "1000", command)
  await exec("touch first")
  expect((await exec("rm video data/7")).stderr).toContain("discarded uncommitted work")
  await cli(root, "undo")
  expect([read(root, "data/7"), read(root, "video").length]).toEqual(["rows\n", 5000])
  expect((await exec("echo 'rm video' | tr -d x > script; sh script")).stderr).toContain(
    "video, which was too large to save"
  )
})

it("lets a diff pass that mends the agent's own committed file, and no other", async () => {
  const root = repository({ "polydeukes.config.yaml": { disciplines: [Rules.appendOnly(["log"])] }, "log/old": "old" })
  sh(root, "git branch -M main; git switch -qc work; echo one > log/persons; git add -A; git commit -qm person")
  await cli(root, "exec", "echo one > log/own; git add -A; git commit -qm own")
  const statuses = async () => [(await cli(root, "diff")).exitCode, (await cli(root, "diff", "--staged")).exitCode]
  await cli(root, "exec", "echo two > log/own; git add -A")
  expect(await statuses()).toEqual([0, 0])
  sh(root, "git branch -f main HEAD")
  expect(await statuses()).toEqual([2, 2])
  sh(root, "git branch -f main HEAD~2; echo two > log/persons; git add -A")
  expect(await statuses()).toEqual([2, 2])
})

it("says so when there is nothing to show or to undo", async () => {
  const root = repository()
  expect([(await cli(root, "history")).stdout, await cli(root, "undo")]).toMatchObject([
    "No step has been recorded here.",
    { exitCode: 3, stderr: expect.stringContaining("no step in the history has changed a file") }
  ])
})
