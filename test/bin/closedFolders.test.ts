import { execa, execaSync } from "execa"
import { chmodSync, cpSync } from "node:fs"
import { dirname, join } from "node:path"
import { expect, it } from "vitest"
import { appendOnly, forbidText, readOnly } from "../../src/internal/engine/recipes/recipes.js"
import { bin } from "../support/calls.js"
import { commitAll, project, write } from "../support/project.js"

// Modes do not bind root, and another user may have no way to this checkout.
const isRoot = process.getuid() === 0
const asNobody = "--import=data:text/javascript,process.setgroups([]);process.setgid(65534);process.setuid(65534)"

/** Runs the command in `app`, where no user may enter `db/my data`. */
const beside = async (config, tracked, ...args: Array<string>) => {
  const top = commitAll(project({ "app/polydeukes.config.yaml": config, "app/a.md": "kiwi", ...tracked }))
  write(top, { "app/db/my data/base/1": "", "app/new": "" })
  const home = project()
  cpSync(dirname(bin("pdks-effect")), home, { recursive: true })
  if (isRoot) execaSync("chown", ["-R", "65534", top, home])
  chmodSync(join(top, "app/db/my data"), 0)
  const command = [...(isRoot ? [asNobody] : []), join(home, "pdks-effect.cjs"), ...args, "--engine", "embedded"]
  // Nor can that user enter the store.
  const store = project()
  chmodSync(store, 0)
  const env = { HOME: home, TMPDIR: home, POLYDEUKES_STORE: store }
  const options = { cwd: join(top, "app"), env, reject: false }
  const { exitCode, stderr, stdout } = await execa(process.execPath, command, options)
  chmodSync(join(top, "app/db/my data"), 0o755)
  chmodSync(store, 0o755)
  return [exitCode, stdout + stderr]
}

it("search skips it, unless a glob starts there, and doctor says so", async () => {
  const including = (glob: string) => ({ memory: { include: [glob] } })
  expect(await beside(including("**/*.md"), {}, "search", "kiwi")).toEqual([0, expect.stringContaining("a.md")])
  expect((await beside(including("**/*.md"), {}, "doctor"))[1]).toContain("db/my data/")
  expect(await beside(including("db/my data/*.md"), {}, "search", "kiwi")).toEqual([
    3,
    expect.stringContaining("EACCES")
  ])
})

it.each([{}, { "app/db/my data/.gitkeep": "" }])(
  "diff skips it and judges the rest, with %j tracked",
  async (tracked) => {
    const disciplines = [
      forbidText(["**"], "x", {}),
      readOnly(["*.pem", "new"], {}),
      appendOnly(["db/steps/*.sql"], {})
    ]
    expect(await beside({ disciplines }, tracked, "diff")).toEqual([2, expect.stringContaining("1 blocking")])
  }
)

it.each([
  { protectedPaths: ["db"] },
  { protectedPaths: ["db/my data/key"] },
  { disciplines: [appendOnly(["db/**/*.sql"], {})] }
])("diff is Unjudged if a rule guards it", async (config) => {
  expect(await beside(config, {}, "diff")).toEqual([3, expect.stringContaining('"db/my data", which a rule guards')])
})

it("exec skips it, and also one that appears meanwhile unless a rule guards that", async () => {
  const config = { disciplines: [readOnly(["fixed/**"], {})] }
  expect(await beside(config, {}, "exec", "--store=../store", "mkdir -m 0 volume")).toEqual([0, ""])
  expect(await beside(config, {}, "exec", "--store=../store", "mkdir -m 0 fixed")).toEqual([
    3,
    expect.stringContaining("can no longer be read")
  ])
})
