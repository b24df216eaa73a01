import { execa } from "execa"
import * as Effect from "effect/Effect"
import { resolve } from "node:path"
import { describe, expect, it } from "vitest"
import { verdict } from "../../src/Covenant.js"
import * as Evidence from "../../src/Evidence.js"
import * as Rules from "../../src/Rules.js"
import { services } from "../support/pipeline.js"
import { commitAll, project } from "../support/project.js"
import { env, exists, read, sh } from "../Transaction/support.js"

const cli = (cwd: string, ...args: Array<string>) =>
  execa(process.execPath, [resolve("dist/bin/pdks-effect.cjs"), ...args], {
    cwd,
    env,
    extendEnv: false,
    input: "",
    reject: false
  })

/** A project with one worktree in an ignored folder, and another beside it. */
const withWorktrees = () => {
  const folder = project({
    "main/polydeukes.config.json": Rules.toConfig([
      Rules.irreversible(),
      Rules.secret([".env.*"]),
      Rules.readOnly(["fixed"], { id: "fixed" })
    ]),
    "main/.gitignore": ".env\n.polydeukes/\ntrees/\n",
    "main/fixed/a": "old\n",
    "main/sub/app.txt": "one\n"
  })
  const root = commitAll(`${folder}/main`)
  sh(root, "git worktree add -q trees/work; git worktree add -q ../side")
  return { root, exec: (command: string) => cli(root, "exec", command) }
}

const forbidden = "echo x > fixed/a && git commit -qam x"

describe("exec", () => {
  it("undoes a forbidden commit in another worktree, and keeps a harmless one", async () => {
    const { root, exec } = withWorktrees()
    expect(await exec(`cd ../side && ${forbidden}`)).toMatchObject({
      exitCode: 2,
      stderr: expect.stringMatching(/In \/.*\/side:.*Undone: restored fixed\/a/s)
    })
    expect((await exec("cd ../side && touch new && git add new && git commit -qm new")).exitCode).toBe(0)
    expect(sh(root, "git log --format=%s side; cat ../side/fixed/a")).toBe("new\nstep\nold\n")
  })

  it("undoes a forbidden change in each of three worktrees", async () => {
    const { root, exec } = withWorktrees()
    const files = ["fixed/a", "trees/work/fixed/a", "../side/fixed/a"]
    const { stderr } = await exec(`echo x | tee ${files.join(" ")}`)
    expect([stderr.match(/Undone: restored/g).length, ...files.map((file) => read(root, file))]).toEqual([
      3,
      ...Array(3).fill("old\n")
    ])
  })

  it("leaves a person's commit in a worktree that the command only looks at, and lets it be merged", async () => {
    const { root, exec } = withWorktrees()
    sh(root, `echo 'cd ../side && ${forbidden}' > person`)
    expect([
      (await exec("(cd ../side; git log -1 2>/dev/null); sh person")).exitCode,
      (await exec("git merge -q side")).exitCode
    ]).toEqual([0, 0])
  })

  it("refuses a commit in a worktree that no step can cover, and no other work there", async () => {
    const { root, exec } = withWorktrees()
    for (const command of [
      `git worktree add -q ../new -b new && cd ../new && ${forbidden}`,
      `W=$(mktemp -d); git worktree add -q -b new "$W"; git -C "$W/sub" commit -am x`,
      `git worktree move ../side ../moved && cd ../moved && ${forbidden}`,
      `cd ../side && ${forbidden} && cd ../main && git worktree remove side`
    ]) {
      expect(await exec(command)).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("two commands") })
    }
    const adding = "git commit -q --allow-empty -m x && git worktree add -q -b sub ../new && cd ../new && touch built"
    expect((await exec(`${adding} && git -C ../main/sub commit -q --allow-empty -m y`)).exitCode).toBe(0)
    sh(root, "rm polydeukes.config.json")
    expect((await cli(`${root}/../side`, "exec", `cd ../main && ${forbidden}`)).stderr).toContain("has no config")
  })

  it("judges a worktree that has no config by that of the main worktree", async () => {
    const { root, exec } = withWorktrees()
    sh(root, "cd ../side; git rm -q polydeukes.config.json; git commit -qm older; echo mine > notes")
    expect((await exec(`cd ../side && ${forbidden}`)).stderr).toContain("Undone: restored fixed/a")
    expect((await exec("cd ../side && echo two > sub/app.txt && git commit -qam fix && rm notes")).exitCode).toBe(0)
    await cli(`${root}/../side`, "undo")
    expect(sh(root, "cd ../side; cat notes fixed/a")).toBe("mine\nold\n")
    sh(root, "echo 'echo {} > polydeukes.config.yml' > ../plant")
    expect([(await exec("cd ../side && sh ../plant")).exitCode, exists(root, "../side/polydeukes.config.yml")]).toEqual(
      [2, false]
    )
  })

  it("masks the secrets of another worktree in which the command runs, with or without a config", async () => {
    const { root, exec } = withWorktrees()
    sh(root, "cd ../side; echo API_KEY=made-up-4Hn8Zc2Vb6 > .env.local; echo 'cat .env.local' > show")
    expect((await exec("cd ../side && sh show")).stdout).toBe("API_KEY=[redacted]")
    sh(root, "rm ../side/polydeukes.config.json")
    expect((await exec("cd ../side && sh show")).stdout).toBe("API_KEY=[redacted]")
  })

  it("refuses to add a secret file of another worktree", async () => {
    const { root, exec } = withWorktrees()
    sh(root, "echo API_KEY=made-up-4Hn8Zc2Vb6 > ../side/.env.local")
    expect((await exec("git -C ../side add -A")).stderr).toMatch(/side\/.env.local.*may not be added/)
    expect((await exec("git -C ../side add sub")).exitCode).toBe(0)
  })

  it("lets a command remove a worktree in which it has run", async () => {
    const { root, exec } = withWorktrees()
    const removing = (tree: string) => `(cd ${tree} && touch new && rm new) && git worktree remove ${tree}`
    expect(await exec(`${removing("../side")} && ${removing("trees/work")} && mkdir trees/work`)).toMatchObject({
      exitCode: 0,
      stderr: ""
    })
    expect([exists(root, "../side"), sh(root, "ls -A trees/work")]).toEqual([false, ""])
  })

  it("lets work in another worktree be discarded, unless the same command removes that worktree", async () => {
    const { root, exec } = withWorktrees()
    sh(root, "cd ../side; echo mine | tee notes sub/app.txt; mkdir dist; touch dist/a")
    for (const clearing of ["rm ../side/notes", "git -C ../side reset -q --hard"]) {
      expect((await exec(`${clearing} && git worktree remove ../side`)).stderr).toContain("two commands")
      expect((await exec(clearing)).stderr).toMatch(/In .*side: This step discarded uncommitted work/)
    }
    expect((await exec("rm -r ../side/dist && git worktree remove ../side")).exitCode).toBe(0)
  })

  it("lets a folder in an ignored worktree be deleted, and that worktree's history brings it back", async () => {
    const { root, exec } = withWorktrees()
    sh(root, "head -c 5000 /dev/zero > trees/work/sub/video")
    expect((await cli(root, "exec", "--max-file-bytes", "1000", "rm -r trees/work/sub")).exitCode).toBe(0)
    await cli(`${root}/trees/work`, "undo")
    expect(read(root, "trees/work/sub/video")).toHaveLength(5000)
    expect((await exec("rm -r trees/work")).stderr).toContain("[git-remove-worktree]")
  })

  it("refuses to remove a worktree only while it has an ignored file that exists nowhere else", async () => {
    const { root, exec } = withWorktrees()
    sh(
      root,
      "printf 'node_modules\\ndist/\\n*.log\\nnotes/\\n*.pyc\\n*.xml\\n*.so\\n.*cache\\n' > .git/info/exclude; echo A=1 > .env"
    )
    sh(
      `${root}/../side`,
      "mkdir node_modules dist notes; echo x | tee node_modules/a dist/a a.log sub/a.pyc junit.xml a.so .jest-cache notes/plan"
    )
    sh(root, "echo A=2 > ../side/.env")
    const lostBy = async (name: string) =>
      /\((.*)\); instead.*\[delete-worktree-files\]/.exec((await exec(`git worktree remove ${name}`)).stderr)?.[1]
    expect([await lostBy("../side"), await lostBy("side")]).toEqual(Array(2).fill("../side/.env"))
    sh(root, "cp .env ../side")
    expect(await lostBy("../side")).toBe("../side/notes/plan")
    expect((await exec("rm ../side/notes/plan")).exitCode).toBe(0)
    expect([await lostBy("../side"), exists(root, "../side")]).toEqual([undefined, false])
  })
})

it("Evidence.checkShell refuses a deletion in another worktree, since nothing saves that worktree", async () => {
  const { root: repoRoot } = withWorktrees()
  const tagOf = async (command: string) =>
    (await Effect.runPromise(Effect.provide(verdict(Evidence.checkShell({ repoRoot, command })), services)))._tag
  const commands = ["rm ../side/sub/app.txt", "git -C ../side reset --hard", "rm sub/app.txt", "cd ../side && npm test"]
  expect(await Promise.all(commands.map(tagOf))).toEqual(["Blocked", "Blocked", "Upheld", "Upheld"])
})
