// Every command here is judged as text, in a real repository.
import * as Effect from "effect/Effect"
import { afterEach, expect, it, vi } from "vitest"
import { checkCovenant, verdict } from "../../../../src/Covenant.js"
import * as Embedded from "../../../../src/Embedded.js"
import { starterConfig } from "../../../../src/internal/engine/recipes/starter.js"
import { inputOf, shell } from "../../../support/calls.js"
import { commitAll, type Files, git, linked, project, write } from "../../../support/project.js"

afterEach(() => void vi.unstubAllEnvs())

const key = "API_KEY=made-up-4Hn8Zc2Vb6\n"
const config = { "polydeukes.config.yaml": starterConfig(false) }

const repository = (untracked: Files, tracked: Files = {}) => {
  vi.stubEnv("HOME", project())
  const root = commitAll(project({ ...config, ".env.test": "TOKEN=made-up-9Rd3Kw7Xs1\n", "src/a": "", ...tracked }))
  write(root, untracked)
  return root
}

const judged = (repoRoot: string, command: string) =>
  Effect.runPromise(
    Effect.provide(verdict(checkCovenant({ repoRoot, input: inputOf(shell(command)) })), Embedded.layer)
  )

const refused = async (root: string, commands: Array<string>) => {
  const verdicts = await Promise.all(commands.map((command) => judged(root, command)))
  return commands.filter((_, index) => verdicts[index]._tag !== "Upheld")
}

it("refuses to add a new secret file that git does not ignore, and says what to do", async () => {
  const root = repository({ "api/.env": key })
  const commands = [
    "git add -A && git commit -m wip && git push",
    "git add .",
    "git add api",
    "git add ap*",
    "git add -N '*.env'",
    "cd src && git add --all",
    "git -C src add :/",
    'git add "$PWD"',
    'cd "$(git rev-parse --show-toplevel)" && git add .',
    "git ls-files -o | xargs git add",
    "git add . ':!src'",
    "git update-index --add api/.env",
    "mv api/.env notes && git add -A"
  ]
  expect(await refused(root, commands)).toEqual(commands)
  expect(await judged(root, "git add -A")).toMatchObject({
    findings: [{ rule: "secret", path: "api/.env", message: expect.stringContaining("put it in .gitignore") }]
  })
  expect(await refused(linked(project(), { link: root }) + "/link", ["git add -A"])).toHaveLength(1)
})

it("lets the other files be added beside it", async () => {
  const commands = [
    "git add src .env.test",
    "cd src && git add .",
    'git add "src/$1"',
    "git add -u",
    "rm api/.env && git add -A",
    "touch .env.development && git add .env.development",
    "git add -p",
    "git add -n .",
    "git commit -am wip",
    "git add . ':!api/.env'",
    "git add -A -- . ':(exclude)api'",
    `cd '${commitAll(project())}' && git add -A`
  ]
  expect(await refused(repository({ "api/.env": key }), commands)).toEqual([])
})

it("lets everything be added if each secret file is tracked, an example, a link or without secrets", async () => {
  const root = repository({ ".env.test": key, ".env.example": "PASSWORD=made-up-5Fg1Ym\n", ".env": "PORT=3000\n" })
  write(root, { ".env.ci": "SESSION_SECRET=not-a-real-secret\nSTRIPE_KEY=sk_test_123\nAPI_TOKEN=mock-token\n" })
  linked(root, { "src/.env": "../.env.test" })
  expect(await refused(root, ["git add -A", "git add -f .", "git add -f .env.test"])).toEqual([])
})

it("heeds every place where git is told to ignore a file, unless it is forced", async () => {
  const root = repository({ ".env": key, "a/.env.local": key, "out/b.key": key, "prod.env": key })
  write(root, { ".gitignore": "out/\n", "a/.gitignore": ".env*\n", ".git/info/exclude": "/.env\n" })
  expect(await judged(root, "git add -A")).toMatchObject({ findings: [{ path: "prod.env" }] })
  git(root, "config", "core.excludesFile", `${project({ ignore: "prod.env\n" })}/ignore`)
  const commands = ["git add -A", 'git add -f "$1"', 'cd "$1" && git add -f .', "git add -f out"]
  expect(await refused(root, commands)).toEqual(["git add -f out"])
})

it("leaves the secret file of a nested repository to that repository", async () => {
  const root = repository({})
  write(root, { "inner/a": "" })
  write(commitAll(`${root}/inner`), { ".env": key })
  expect(await refused(root, ["git add -A", "git -C inner add -A"])).toEqual(["git -C inner add -A"])
})

it("refuses a secret file that the same command writes, and a binary one", async () => {
  const root = repository({ ".env": key, ".gitignore": ".env\n" })
  const commands = [
    "cp .env .env.old && git add -A",
    "cp .env .env.old && rm .env.old && git add -A",
    "echo A=b >> .env.test && cp .env src/.env && git add -A"
  ]
  expect(await refused(root, commands)).toEqual(commands.slice(0, 1))
  write(root, { "client.p12": new Uint8Array([48, 130, 1, 0, 2]) })
  expect(await judged(root, "git add -A")).toMatchObject({ findings: [{ path: "client.p12" }] })
})

it("needs neither a repository nor git to refuse, or to pass an ignored file", async () => {
  const command = "git init && git add -A"
  const [open, ignoring] = [{}, { ".gitignore": ".env\n" }].map((more) => project({ ...config, ".env": key, ...more }))
  const root = repository({ ".env": key })
  vi.stubEnv("PATH", project())
  const answers = await Promise.all([open, ignoring, root].map((each) => judged(each, command)))
  expect(answers.map(({ _tag }) => _tag)).toEqual(["Blocked", "Upheld", "Blocked"])
})

it("heeds what the same command does to .gitignore", async () => {
  const root = repository({ ".env": key, ".env.local": key }, { ".gitignore": ".env\n" })
  const unsafe = ["echo .env.local > .gitignore", "rm .gitignore", "echo dist >> .gitignore"]
  const safe = [
    "echo .env.local >> .gitignore",
    "printf 'dist\\n.env*\\n' > .gitignore",
    "echo .env.local | tee -a .gitignore",
    "{\ncat >> .gitignore <<'END'\n.env.local\nEND\n}"
  ]
  const adding = (commands: Array<string>) => commands.map((command) => `${command} && git add -A`)
  expect(await refused(root, adding([...unsafe, ...safe]))).toEqual(adding(unsafe))
})

it("refuses to give a secret file a name under which git would add it", async () => {
  const root = repository({ ".env": key, ".env.ci": "PORT=1\n" }, { ".gitignore": ".env\n" })
  const commands = ["mv .env env.bak", "mv .env .env.bak", "mv .env src", "mv .env.ci ci", "mv .env /tmp/env.bak"]
  expect(await refused(root, commands)).toEqual(["mv .env env.bak"])
})
