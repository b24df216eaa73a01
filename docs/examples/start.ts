// A tour in a scratch project: tool calls, a transaction, a git diff and a memory search, all on the embedded engine.
import * as NodeContext from "@effect/platform-node/NodeContext"
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import * as Command from "@effect/platform/Command"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Console from "effect/Console"
import * as Effect from "effect/Effect"
import { checkChangeSet, checkCovenant, memorySearch, Upheld, verdict } from "polydeukes-effect"
import type { Blocked, Unjudged } from "polydeukes-effect"
import * as Embedded from "polydeukes-effect/Embedded"
import * as Evidence from "polydeukes-effect/Evidence"
import * as Git from "polydeukes-effect/Git"
import * as Transaction from "polydeukes-effect/Transaction"

const config = `
protectedPaths: [migrations]
disciplines:
  - id: no-console
    why: use the logger
    declare:
      mechanism: added-only
      supply: { post: empty }
      extract:
        calls: [{ op: source, of: post }, { op: lines }, { op: matches, re: 'console[.]log' }]
      relate:
        - { id: none, relation: { op: empty, of: calls }, message: 'adds {value}' }
memory:
  include: ['*.md']
`

const notes = "# Database\n\n## Changing the schema\n\nMigrations are generated. Edit the model instead.\n"

const schema = "create table users (id integer);\n"

const say = (what: string, outcome: string, detail: string) =>
  Console.log([`${outcome.padEnd(8)} ${what}`, ...detail.split("\n").filter(Boolean)].join("\n           "))

/** Prints what came of a step, and stops the tour if that is not what it is meant to show. */
const show = <E, R>(
  what: string,
  expected: "Upheld" | "Blocked",
  step: Effect.Effect<Upheld, Blocked | Unjudged | E, R>
) =>
  verdict(step).pipe(
    Effect.tap((outcome) => say(what, outcome._tag, outcome._tag === "Upheld" ? outcome.advisories : outcome.reason)),
    Effect.filterOrDieMessage(({ _tag }) => _tag === expected, `expected ${expected}`)
  )

const tour = Effect.gen(function* () {
  const fs = yield* FileSystem
  const repoRoot = yield* fs.makeTempDirectoryScoped()
  const git = (...args: Array<string>) =>
    Command.make("git", "-c", "user.name=tour", "-c", "user.email=tour@example.invalid", ...args).pipe(
      Command.env({ GIT_CONFIG_GLOBAL: "/dev/null" }),
      Command.workingDirectory(repoRoot),
      Command.exitCode,
      Effect.filterOrDieMessage((status) => status === 0, `git ${args[0]} failed`)
    )
  yield* fs.makeDirectory(`${repoRoot}/migrations`)
  yield* fs.writeFileString(`${repoRoot}/polydeukes.config.yaml`, config)
  yield* fs.writeFileString(`${repoRoot}/database.md`, notes)
  yield* fs.writeFileString(`${repoRoot}/migrations/000.sql`, schema)
  yield* fs.writeFileString(`${repoRoot}/tidy.sh`, "echo 'drop table users;' > migrations/000.sql\n")
  yield* Effect.all([git("init"), git("add", "."), git("commit", "--message=start")])

  const write = Effect.fnUntraced(function* (path: string, content: string) {
    const input = yield* Evidence.write({ repoRoot, path, content })
    // A refusal is a failure, so the write below is reached only after Upheld.
    const upheld = yield* checkCovenant({ repoRoot, input })
    yield* fs.writeFileString(`${repoRoot}/${path}`, content)
    return upheld
  })
  yield* show("write app.ts", "Upheld", write("app.ts", "export {}\n"))
  yield* show("write migrations/001.sql", "Blocked", write("migrations/001.sql", "drop table users;\n"))
  yield* show("write debug.ts", "Upheld", write("debug.ts", "console.log(1)\n"))

  const input = yield* Evidence.shell({ repoRoot, command: "rm -r migrations" })
  yield* show("run rm -r migrations", "Blocked", checkCovenant({ repoRoot, input }))

  // The words `sh tidy.sh` name nothing that is guarded, so only what the script did can be judged.
  const script = Command.make("sh", "tidy.sh").pipe(Command.workingDirectory(repoRoot), Command.exitCode)
  const tidy = Transaction.run(script, { repoRoot, tool: "tidy.sh", store: yield* fs.makeTempDirectoryScoped() })
  yield* show(
    "run sh tidy.sh in a transaction",
    "Blocked",
    Effect.map(tidy, ({ advisories }) => new Upheld({ advisories }))
  )
  const restored = yield* fs.readFileString(`${repoRoot}/migrations/000.sql`)
  if (restored !== schema) return yield* Effect.dieMessage("expected the migration to be restored")
  yield* say("migrations/000.sql is as it was", "Undone", restored)

  yield* fs.remove(`${repoRoot}/debug.ts`)
  yield* fs.writeFileString(`${repoRoot}/migrations/002.sql`, "-- written by a script, behind the guard's back\n")
  const diff = yield* Git.workingTree({ repoRoot })
  yield* show("git diff, after a script wrote migrations/002.sql", "Blocked", checkChangeSet({ repoRoot, diff }))

  const result = yield* memorySearch({ root: repoRoot, query: "generated migrations" })
  if (result._tag === "Empty") return yield* Effect.dieMessage("expected Found")
  yield* say('search "generated migrations"', result._tag, result.hits.map(({ id }) => id).join("\n"))
})

tour.pipe(Effect.scoped, Effect.provide([Embedded.layer, NodeContext.layer]), NodeRuntime.runMain)
