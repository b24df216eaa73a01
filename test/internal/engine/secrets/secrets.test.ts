import * as Effect from "effect/Effect"
import { execFileSync } from "node:child_process"
import { rmSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { afterEach, expect, it, vi } from "vitest"
import { starterConfig } from "../../../../src/internal/engine/recipes/starter.js"
import {
  maskCommand,
  secretsOf,
  sharedProjects,
  startMasking
} from "../../../../src/internal/workspace/steps/secrets.js"
import * as Rules from "../../../../src/Rules.js"
import { project, write } from "../../../support/project.js"

const secrets = (root: string) => Effect.runSync(secretsOf(root))

const starter = (files = {}) => project({ "polydeukes.config.yaml": starterConfig(false), ...files })
const hidden = (masker, ...names: Array<string>) =>
  names.filter((name) => masker.mask(`${name}-value-1`) === "[redacted]")
const env = (name: string) => `API_KEY=${name}-value-1\n`

afterEach(() => void vi.restoreAllMocks())

it("finds secret files at any depth, but not in folders that are someone else's", () => {
  const root = starter({
    ".env": env("top") + env("shown"),
    ".env.example": env("shown"),
    "apps/web/.env.local": env("deep"),
    "module/.git": "gitdir: ../.git/modules/module\n",
    "module/.env": env("module"),
    "node_modules/a/.env": env("dependency"),
    ".git/.env": env("git"),
    "review/.git": "gitdir: /a/.git/worktrees/review\n",
    "review/.env": env("worktree"),
    "py/.env/pyvenv.cfg": env("python")
  })
  symlinkSync(join(project({ a: env("linked") }), "a"), join(root, ".env.linked"))
  execFileSync("mkfifo", [join(root, ".env.pipe")])
  const names = ["top", "deep", "module", "linked", "worktree", "shown", "dependency", "git", "python"]
  expect(hidden(secrets(root).forModel(), ...names)).toEqual(names.slice(0, 5))
})

it("the starter covers the usual names of secret files, and not those that are usually committed", () => {
  const covered = ["prod.env", "deploy/app.secrets.env", ".dev.vars", "worker/.dev.vars.staging"]
  const open = [".envrc", "example.env", "versions.env", "prod.env.example", ".dev.vars.example", "src/prod.env.ts"]
  expect([...covered, ...open].filter(secrets(starter()).guardsRead)).toEqual(covered)
})

it("the model's masker follows the config, and that of records holds under any", () => {
  const files = { ".env": env("usual"), "vault/a.ini": env("named") }
  const configs = [{}, Rules.toConfig([Rules.secret("vault")]), { adapters: { effect: { rule: [] } } }]
  const answers = configs.map((config) => {
    const root = project({ "polydeukes.config.json": config, ...files })
    const [forModel, forRecords] = [secrets(root).forModel(), secrets(root).forRecords()]
    const paths = [".env", `${root}/vault/a.ini`, ".env.example"]
    return [
      forModel && hidden(forModel, "usual", "named"),
      hidden(forRecords, "usual", "named"),
      paths.map((path) => Number(secrets(root).guardsRead(path))).join(""),
      paths.map((path) => Number(secrets(root).isSecretFile(path))).join("")
    ]
  })
  expect(answers).toEqual([
    [undefined, ["usual"], "000", "100"],
    [["named"], ["usual", "named"], "010", "110"],
    [["usual"], ["usual"], "100", "100"]
  ])
})

it.each([0, 60_000])("misses no change to a file that is %i ms old, and finds a new one after a refresh", (age) => {
  const root = starter({ "a/.env": env("one") })
  const now = Date.now()
  vi.spyOn(Date, "now").mockReturnValue(now + age)
  // With the clock at rest, no search is due by itself.
  vi.spyOn(performance, "now").mockReturnValueOnce(0).mockReturnValue(1)
  const first = secrets(root).forModel()
  expect(secrets(root).forModel()).toBe(first)
  write(root, { "a/.env": env(age === 0 ? "two" : "longer"), ".env": env("top"), "b/.env": env("new") })
  const names = ["one", age === 0 ? "two" : "longer", "top", "new"]
  expect(hidden(secrets(root).forModel(), ...names)).toEqual(names.slice(1, 3))
  secrets(root).refresh()
  expect([hidden(secrets(root).forModel(), ...names), hidden(first, ...names)]).toEqual([names.slice(1), ["one"]])
})

it("records keep out a value whose file has gone", () => {
  const root = starter({ ".env": env("gone") })
  secrets(root).forRecords()
  rmSync(join(root, ".env"))
  expect(hidden(secrets(root).forRecords(), "gone")).toEqual(["gone"])
})

const wide = (text: string) => Buffer.from(text, "utf16le")

it.each([
  ["UTF-16", wide("\uFEFF# ключ\r\nAPI_KEY=one-value-1\r\n")],
  ["big-endian UTF-16", wide("\uFEFFAPI_KEY=one-value-1\r\n").swap16()],
  ["UTF-8 with UTF-16 appended", Buffer.concat([Buffer.from("PORT=3000\n"), wide(env("one"))])],
  ["2 MB", Buffer.from("# padding\n".repeat(200_000) + env("one"))]
])("masks the values of a file in %s, as a program and as `cat` print them", (_, bytes) => {
  const masker = secrets(starter({ ".env": bytes })).forModel()
  const stream = masker.byteStream()
  const printed = [masker.mask(bytes.toString()), Buffer.concat([stream.push(bytes), stream.end()]).toString()]
  expect(hidden(masker, "one")).toEqual(["one"])
  for (const text of printed) expect(text.replaceAll("\0", "").slice(-40)).toContain("API_KEY=[redacted]")
})

it("takes no value from a binary file", () => {
  const masker = secrets(starter({ "talk.key": `PK\x03\x04\0\n${env("one")}` })).forModel()
  expect(hidden(masker, "one")).toEqual([])
})

it("searches for a new secret file before it passes on what may be a line of one", () => {
  const root = starter()
  // With the clock at rest, no search is due by itself.
  vi.spyOn(performance, "now").mockReturnValueOnce(0).mockReturnValue(1)
  const masking = Effect.runSync(startMasking(root))
  const stream = masking.byteStream()
  write(root, { "a/.env": env("one") })
  expect(String(stream.push(Buffer.from(`a/.env:${env("one")}`)))).toBe("a/.env:API_KEY=[redacted]\n")
  write(root, { "b/.env": env("two") })
  expect(masking.mask({ lines: [env("two")] })).toEqual({ lines: ["API_KEY=[redacted]\n"] })
})

it("stops searching for new secret files once a stream has printed many such lines", () => {
  const root = starter()
  const stream = Effect.runSync(startMasking(root)).textStream()
  const refresh = vi.spyOn(Effect.runSync(sharedProjects)(root).secrets(), "refresh")
  for (let line = 0; line < 100; line++) stream.push("CFLAGS=-O2\n")
  expect(refresh).toHaveBeenCalledTimes(20)
})

it("records where a command writes a secret, and not the value", () => {
  const masked = (command: string) => maskCommand(secrets(starter()), command)
  expect(masked("echo KEY=hunter22 >> .env")).toBe("echo KEY=[redacted] >> .env")
  expect(masked("echo KEY= >> .env")).toBe("echo KEY= >> .env")
})
