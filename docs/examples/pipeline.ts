// Runs a pipeline up to its Suspend, resumes it, and then sees it refused for a protected path.
import { FileSystem } from "@effect/platform"
import { NodeContext, NodeRuntime } from "@effect/platform-node"
import { Console, Effect } from "effect"
import assert from "node:assert/strict"
import * as Embedded from "polydeukes-effect/Embedded"
import * as NodePdks from "polydeukes-effect/NodePdks"
import * as Pipeline from "polydeukes-effect/Pipeline"

const heading: Pipeline.Capability = {
  name: "notes.heading",
  args: ["version"],
  results: ["heading"],
  run: ({ args }) => Effect.succeed({ heading: `# Release ${args["version"]}\n` })
}

const pipeline: Pipeline.Definition = {
  type: "Pipeline",
  steps: [
    { type: "CallCapability", name: "notes.heading", args: { version: { from: "version" } } },
    { type: "CallCapability", name: "file.write", args: { path: { from: "file" }, content: { from: "heading" } } },
    { type: "Suspend", reason: "read the notes" },
    { type: "CallCapability", name: "shell.run", args: { command: 'cat "$VALUE_file"' } }
  ]
}

const program = Effect.gen(function* () {
  const fs = yield* FileSystem.FileSystem
  const repoRoot = yield* fs.makeTempDirectoryScoped()
  yield* fs.writeFileString(`${repoRoot}/polydeukes.config.yaml`, "protectedPaths: [secrets]\n")
  const log = `${repoRoot}/.polydeukes/release.jsonl`

  const run = (file: string, options: { log?: string; resume?: boolean }) =>
    Pipeline.run({
      repoRoot,
      pipeline,
      inputs: { version: "1.2.0", file },
      capabilities: [heading],
      ...options
    }).pipe(
      Effect.catchTag("Stopped", ({ result }) => Effect.succeed(result)),
      Effect.tap(({ report }) => Console.log(report))
    )

  assert.equal((yield* run("NOTES.md", { log })).status, "Suspended")
  assert.deepEqual((yield* run("NOTES.md", { log, resume: true })).output, { stdout: "# Release 1.2.0\n" })
  assert.equal((yield* run("secrets/NOTES.md", {})).status, "Blocked")
  assert.equal(yield* fs.exists(`${repoRoot}/secrets`), false)
})

program.pipe(
  Effect.scoped,
  Effect.provide([Embedded.layer, NodePdks.layerSpawner, NodeContext.layer]),
  NodeRuntime.runMain
)
