import { execa } from "execa"
import { resolve } from "node:path"
import { expect, it } from "vitest"
import * as Rules from "../../src/Rules.js"
import { commitAll, project } from "../support/project.js"
import { env, exists, read, sh } from "../Transaction/support.js"

/** A file over 1,000 bytes is in no checkpoint here, and a command may delete 100,000 bytes of such files. */
const limits = ["--max-file-bytes", "1000", "--max-store-bytes", "400000"]

const setUp = (script: string, rule = Rules.irreversible()) => {
  const files = {
    "polydeukes.config.json": Rules.toConfig([rule]),
    ".gitignore": ".polydeukes/\ndata/\ndist/\n*.bin\n*.log\n"
  }
  const root = commitAll(project(files))
  sh(root, `fill() { mkdir -p "$(dirname "$2")"; head -c "$1" /dev/zero > "$2"; }; ${script}`)
  const cli = (...args: Array<string>) =>
    execa(process.execPath, [resolve("dist/bin/pdks-effect.cjs"), ...args], {
      cwd: root,
      env,
      extendEnv: false,
      input: "",
      reject: false
    })
  return { root, cli, exec: (command: string) => cli("exec", ...limits, command) }
}

const clips = "fill 60000 clips/a; fill 60000 clips/deep/b"

it("refuses to delete more than can be saved, and lets it be moved", async () => {
  const { root, exec } = setUp(`${clips}; for n in $(seq 120); do fill 1000 data/$n; done`)
  for (const command of ["rm -r clips", "rm clips/a; rm clips/deep/b", "find clips -delete", "rm data/*"]) {
    expect(await exec(command)).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("[delete-large]") })
  }
  expect([(await exec("mv clips films")).exitCode, exists(root, "films/deep/b")]).toEqual([0, true])
})

it("refuses to delete more small files than one step's record holds", async () => {
  const { exec } = setUp("for n in $(seq 210); do fill 1000 src/$n; done")
  expect((await exec("rm -r src")).stderr).toContain("keep a copy of (src)")
})

it("deletes too much if the rule makes that exception, and says that it is gone", async () => {
  const { exec } = setUp(clips, Rules.irreversible({ except: ["delete-large"] }))
  expect(await exec("rm -r clips")).toMatchObject({ exitCode: 0, stderr: expect.stringContaining("too large to save") })
})

it("saves a large file that is deleted together with build output, logs and many small files", async () => {
  const small = "for n in $(seq 120); do fill 1000 src/$n; done"
  const { root, cli, exec } = setUp(`${small}; fill 5000 src/video; fill 200000 dist/a; fill 200000 src/a.log`)
  const { exitCode, stderr } = await exec("rm -r dist src")
  expect([exitCode, stderr.includes("too large")]).toEqual([0, false])
  await cli("undo")
  expect(read(root, "src/video")).toHaveLength(5000)
})

it("says which large ignored files and folders a script has deleted", async () => {
  const many = "mkdir -p data/old; (cd data/old; seq 2100 | xargs touch)"
  const { exec } = setUp(`${many}; fill 5000 model.bin; fill 5000 a.log; fill 5000 dist/a`)
  const { stderr } = await exec("echo 'rm -r data/old model.bin a.log dist' | tr -d x > script; sh script")
  expect(stderr).toContain("This step deleted data/old, model.bin, which")
})
