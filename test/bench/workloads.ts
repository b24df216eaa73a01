import type * as Effect from "effect/Effect"
import * as ManagedRuntime from "effect/ManagedRuntime"
import * as Runtime from "effect/Runtime"
import { execFileSync, spawn } from "node:child_process"
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join } from "node:path"

const scratch = mkdtempSync(join(tmpdir(), "pdks-bench-"))
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }))
process.env.POLYDEUKES_STORE = join(scratch, "store")

export const emptyFolder = () => mkdtempSync(join(scratch, "root-"))

export const project = (config: object, files: Record<string, string> = {}) => {
  const root = emptyFolder()
  for (const [name, text] of Object.entries({ "polydeukes.config.yaml": JSON.stringify(config, null, 2), ...files })) {
    mkdirSync(dirname(join(root, name)), { recursive: true })
    writeFileSync(join(root, name), text)
  }
  return root
}

/** Runs effects on a layer that is built once, as in an application. A failure ends the benchmark. */
export const runnerOn = async (layer) => {
  const run = Runtime.runPromise(await ManagedRuntime.make(layer).runtime())
  return (make: () => Effect.Effect<unknown, unknown, unknown>) => () => run(make())
}

/** A native program that only reads its stdin. */
export const compileSink = () => {
  const sink = join(project({}), "pdks")
  const input =
    "#include <unistd.h>\nint main(void) { char bytes[65536]; while (read(0, bytes, sizeof bytes) > 0); return 0; }"
  execFileSync("cc", ["-O2", "-x", "c", "-", "-o", sink], { input })
  return sink
}

/** The floor, when the command is the sink: a bare promise around a spawn. */
export const bareSpawn = (command: string, args: Array<string>, cwd: string, stdin: string) =>
  new Promise((resolve, reject) => {
    const child = spawn(command, args, { cwd })
    child
      .on("error", reject)
      .on("close", (status) => (status === 0 ? resolve(status) : reject(new Error(`status ${status}`))))
    // An empty Node does not read its input.
    child.stdin.on("error", () => {}).end(stdin)
  })

export const times = <A>(length: number, make: (i: number) => A) => Array.from({ length }, (_, i) => make(i))

export const code = (bytes: number, version = "a") =>
  times(
    Math.ceil(bytes / 50),
    (i) => `  const value${i} = compute("${i === 7 ? version : "x"}", options)`.padEnd(48, " ") + ";\n"
  ).join("")

export const inputOf = (call: object, more = {}) => ({
  toolCalls: [call],
  subagentSpawns: [],
  userMessages: [],
  tools: { mutating: ["edit"], shell: ["bash"], commandArgs: ["command"] },
  ...more
})

/** An edit of one line, with `bytes` of text before it and after it. */
export const edit = (bytes: number, more = {}, path = "src/app/main.ts") =>
  inputOf(
    {
      name: "edit",
      args: { file_path: path },
      fileChange: { kind: "modify", path, pre: code(bytes), post: code(bytes, "b") }
    },
    more
  )

export const protectedPaths = [".github/workflows", ".git/hooks", "migrations", "secrets", "package-lock.json"]

const source = (of: string, ...steps: Array<object>) => [{ op: "source", of }, ...steps]

export const discipline = (id: string, declare: object, relation: object = { op: "empty", of: "found" }) => ({
  id,
  enforce: "block",
  declare: { ...declare, relate: [{ id, relation, message: "{value}" }] }
})

const banned = [
  "console\\.log",
  "debugger",
  "@ts-ignore",
  "as any",
  "TODO",
  "FIXME",
  "\\.only\\(",
  "eval\\(",
  "process\\.exit",
  "require\\(",
  "\\bvar ",
  "http://",
  "password\\s*=",
  "innerHTML",
  "Math\\.random",
  "setTimeout"
]

const addsNo = (re: string, i: number) => {
  const steps = [{ op: "lines" }, { op: "keyByPattern", re: `(${re})` }]
  return discipline(`banned-${i}`, {
    mechanism: "added-only",
    scope: { source: "target.path", include: ["^src/.*\\.ts$"] },
    supply: { pre: "empty", post: "empty" },
    extract: {
      before: source("pre", ...steps),
      after: source("post", ...steps),
      found: [{ op: "onlyIn", of: "after", notIn: "before", count: true }]
    }
  })
}

const neverNamed = (re: string, i: number) =>
  discipline(`naming-${i}`, {
    mechanism: "naming",
    scope: { source: "target.path", include: ["^src/"] },
    extract: { found: source("target.path", { op: "matches", re }) }
  })

/** All twenty apply to the edit: sixteen read every line before and after, and four read the path. */
export const disciplines = [...banned.map(addsNo), ...["[A-Z]", " ", "\\.js$", "/utils?/"].map(neverNamed)]

export const companion = discipline(
  "listed",
  {
    mechanism: "companion",
    extract: {
      own: source("target.path", { op: "keyByPattern", re: "(.+)" }),
      all: source("changes", { op: "items" }, { op: "keyByPattern", re: "(.+)" })
    }
  },
  { op: "implies", of: "own", requires: "all" }
)

export const readFirst = discipline(
  "read-first",
  {
    mechanism: "precedent",
    sources: { history: { transcript: true } },
    extract: {
      found: source(
        "history",
        { op: "toolUses", names: ["read"] },
        { op: "select", path: "args.path" },
        { op: "matches", re: "7" }
      )
    }
  },
  { op: "nonEmpty", of: "found" }
)

export const checkArguments = ["covenant", "check", "--enforce", "block", "--unattended"]

/** The work that every contender does: a 2 KB edit in a project with five protected paths. */
export const oneCall = () => {
  const [sink, repoRoot, input] = [compileSink(), project({ protectedPaths }), edit(2048)]
  return { sink, repoRoot, input, floor: () => bareSpawn(sink, checkArguments, repoRoot, JSON.stringify(input)) }
}
