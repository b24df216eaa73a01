import { afterEach, expect, it, vi } from "@effect/vitest"
import { Effect, Fiber } from "effect"
import { chmodSync, existsSync, readdirSync, readFileSync, utimesSync } from "node:fs"
import { join } from "node:path"
import * as Git from "../../../../src/Git.js"
import { explainHidden } from "../../../../src/internal/workspace/git/hidden.js"
import { bin } from "../../../support/calls.js"
import { commitAll, git, project, vaultProject, write } from "../../../support/project.js"
import { changes, reason, tagOn, test } from "./support.js"

afterEach(() => vi.unstubAllEnvs())

test("no hook runs, whether a file or a setting declares it", function* () {
  const repoRoot = commitAll(vaultProject({ "lib/a": "1\n" }))
  write(repoRoot, { "vault/staged": "1\n" })
  git(repoRoot, "add", "--all")
  write(repoRoot, { "vault/new": "1\n" })
  const trace = join(project(), "ran")
  const hook = join(repoRoot, ".git/hooks/post-index-change")
  write(repoRoot, { ".git/hooks/post-index-change": `#!/bin/sh\ntouch '${trace}'\n` })
  chmodSync(hook, 0o755)
  git(repoRoot, "config", "core.fsmonitor", `'${hook}'`)
  for (const name of ["plain", "é = a.b"]) {
    git(repoRoot, "config", `hook.${name}.event`, "post-index-change")
    git(repoRoot, "config", `hook.${name}.command`, `'${hook}'`)
  }
  vi.stubEnv("GIT_CONFIG_PARAMETERS", `'hook.env.event=post-index-change' 'hook.env.command="${hook}"'`)
  expect(yield* changes(Git.workingTree({ repoRoot }))).toEqual(["create vault/new", "create vault/staged"])
  expect(yield* tagOn(repoRoot, Git.staged({ repoRoot }))).toBe("Blocked")
  expect(existsSync(trace)).toBe(false)
})

test("a filter cannot rewrite the index that is being judged", function* () {
  const repoRoot = commitAll(vaultProject({ ".gitattributes": "a filter=reset\n", a: "1\n" }))
  write(repoRoot, { "vault/staged": "1\n" })
  git(repoRoot, "add", "--all")
  git(repoRoot, "config", "filter.reset.clean", "git read-tree HEAD; cat")
  // An index that is older than a file makes git read that file.
  utimesSync(join(repoRoot, ".git/index"), 5, 5)
  expect(yield* changes(Git.workingTree({ repoRoot }))).toEqual(["create vault/staged"])
})

const isRunning = (pid: number) => {
  try {
    return process.kill(pid, 0) && !(process.platform === "linux" && readFileSync(`/proc/${pid}/stat`).includes(") Z "))
  } catch {
    return false
  }
}

test("a hung filter ends with the deadline or an interruption, and nothing is left", function* () {
  const repoRoot = commitAll(project({ ".gitattributes": "a filter=hang\n" }))
  const [temporary, pidFile] = [project(), join(project(), "pid")]
  git(
    repoRoot,
    "config",
    "filter.hang.clean",
    `sleep 60 & echo $! > '${pidFile}.new'; mv '${pidFile}.new' '${pidFile}'; wait`
  )
  write(repoRoot, { a: "1\n" })
  vi.stubEnv("TMPDIR", temporary)
  const fiber = yield* Effect.fork(Git.workingTree({ repoRoot }))
  while (!existsSync(pidFile)) yield* Effect.sleep(10)
  yield* Fiber.interrupt(fiber)
  expect(isRunning(Number(readFileSync(pidFile, "utf8")))).toBe(false)
  expect(yield* Effect.flip(Git.workingTree({ repoRoot, timeout: 300 }))).toMatchObject({ kind: "Timeout" })
  expect(readdirSync(temporary)).toEqual([])
})

test("a misspelt option is refused", function* () {
  const repoRoot = project()
  for (const make of [Git.workingTree, Git.staged, Git.range, Git.since, Git.commits]) {
    const options = { repoRoot, range: "a..b", revision: "a", timeoutMs: 5 }
    expect(yield* reason(make(options))).toContain("timeoutMs is not an option; did you mean timeout?")
  }
})

it("a pre-receive hook judges a push to a bare repository", () => {
  const work = commitAll(project({ a: "" }))
  const server = vaultProject()
  git(server, "init", "--quiet", "--bare")
  git(work, "push", "--quiet", server, "main")
  const command = `'${process.execPath}' '${bin("pdks-effect")}' diff --engine embedded --range "$old..$new"`
  write(server, { "hooks/pre-receive": `#!/bin/sh\nread old new ref\n${command}\n` })
  chmodSync(join(server, "hooks/pre-receive"), 0o755)
  write(work, { b: "" })
  git(commitAll(work), "push", "--quiet", server, "main")
  write(work, { "vault/c": "" })
  expect(() => git(commitAll(work), "push", "--quiet", server, "main")).toThrow(/Blocked[^]*vault\/c/)
})

test("a file that git status hides is explained, and the advice works", function* () {
  const repoRoot = commitAll(project({ "vault/flagged": "1\n", "vault/seen": "1\n" }))
  git(repoRoot, "config", "core.excludesFile", join(project({ ignore: ".DS_Store\n" }), "ignore"))
  git(repoRoot, "update-index", "--assume-unchanged", "vault/flagged")
  const files = { ".husky/_/.gitignore": "*\n", "vault/[é]/.DS_Store": "", "vault/flagged": "", "vault/seen": "" }
  write(repoRoot, { ...files, "vault/new": "" })
  const notes = yield* explainHidden(repoRoot, [...Object.keys(files), "vault/new"])
  expect(notes).toEqual([
    expect.stringMatching(/^"vault\/flagged" .* assume-unchanged flag/),
    expect.stringMatching(/^".husky\/_\/.gitignore" .* could hide any file/),
    expect.stringMatching(/^"vault\/\[é\]\/.DS_Store" is hidden from git status by ".*\/ignore"/)
  ])
  write(repoRoot, {
    ".gitignore": notes
      .slice(1)
      .map((note) => JSON.parse(/add (".*") to/.exec(note)[1]))
      .join("\n")
  })
  expect(yield* changes(Git.workingTree({ repoRoot }))).toEqual([
    "create .gitignore",
    "modify vault/flagged",
    "create vault/new",
    "modify vault/seen"
  ])
})
