// A tour in a scratch project. A script breaks a rule, and only that change is undone. Then a command discards a
// person's work, and the history brings it back.
import * as NodeContext from "@effect/platform-node/NodeContext"
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import * as Command from "@effect/platform/Command"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Console from "effect/Console"
import * as Effect from "effect/Effect"
import assert from "node:assert/strict"
import * as Embedded from "polydeukes-effect/Embedded"
import * as History from "polydeukes-effect/History"
import * as Rules from "polydeukes-effect/Rules"
import * as Transaction from "polydeukes-effect/Transaction"

const files = {
  "polydeukes.config.json": JSON.stringify(Rules.toConfig([Rules.appendOnly("migrations")])),
  ".gitignore": ".polydeukes/\n",
  "migrations/001.sql": "create table users;\n",
  "app.ts": 'const table = "users"\n',
  "NOTES.md": "Nothing yet.\n",
  "rename.sh": `echo 'const table = "people"' > app.ts\necho 'create table people;' > migrations/001.sql\n`
}

const idea = "An idea that I have not committed.\n"

const heading = (text: string) => Console.log(`\n${text}`)

const detail = (text: string) => Console.log(text.trimEnd().replace(/^/gm, "   "))

const tour = Effect.gen(function* () {
  const fs = yield* FileSystem
  const repoRoot = yield* fs.makeTempDirectoryScoped()
  // With a store of its own, the tour leaves nothing in your history.
  const project = { repoRoot, store: yield* fs.makeTempDirectoryScoped() }

  const sh = (command: string) =>
    Command.make("sh", "-c", command).pipe(
      Command.env({ GIT_CONFIG_GLOBAL: "/dev/null" }),
      Command.workingDirectory(repoRoot),
      Command.exitCode,
      Effect.filterOrDieMessage((status) => status === 0, `${command} failed`)
    )
  const runGuarded = (command: string) => Transaction.run(sh(command), { ...project, tool: command })

  /** Prints a file, and stops the tour if the file does not hold what the tour is meant to show. */
  const show = Effect.fnUntraced(function* (path: string, expected: string) {
    const text = yield* fs.readFileString(`${repoRoot}/${path}`)
    assert.equal(text, expected)
    yield* detail(`${path} now holds: ${text}`)
  })

  yield* fs.makeDirectory(`${repoRoot}/migrations`)
  for (const [path, text] of Object.entries(files)) yield* fs.writeFileString(`${repoRoot}/${path}`, text)
  yield* sh("git init && git add . && git -c user.name=tour -c user.email=tour@example.invalid commit -m start")
  yield* Console.log("This scratch project has one rule: an existing migration may not change.")

  yield* heading("1. The agent runs `sh rename.sh`, which edits both app.ts and a migration.")
  const refusal = yield* Effect.flip(runGuarded("sh rename.sh"))
  assert.equal(refusal._tag, "Blocked")
  yield* detail(`Blocked: ${refusal.message}`)

  yield* heading("2. The migration is as it was, and the harmless edit stays.")
  yield* show("migrations/001.sql", files["migrations/001.sql"])
  yield* show("app.ts", 'const table = "people"\n')

  yield* heading("3. You edit NOTES.md. The agent runs `git restore NOTES.md`, which breaks no rule.")
  yield* fs.writeFileString(`${repoRoot}/NOTES.md`, idea)
  const { advisories, id } = yield* runGuarded("git restore NOTES.md")
  yield* detail(advisories)
  yield* show("NOTES.md", files["NOTES.md"])

  yield* heading("4. You undo that step, and your work is back.")
  yield* History.undo({ ...project, id })
  yield* show("NOTES.md", idea)

  yield* heading("5. The history has every step, the newest first.")
  for (const step of yield* History.list(project)) {
    yield* detail(`${step.id}  ${step.verdict.padEnd(7)}  ${step.command ?? step.tool}`)
  }
})

tour.pipe(Effect.scoped, Effect.provide([Embedded.layer, NodeContext.layer]), NodeRuntime.runMain)
