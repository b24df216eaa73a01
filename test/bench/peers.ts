// NodePdks beside the other ways to spawn, and Embedded beside Cedar.
import * as cedar from "@cedar-policy/cedar-wasm/nodejs"
import * as NodeContext from "@effect/platform-node/NodeContext"
import * as Command from "@effect/platform/Command"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { execa } from "execa"
import assert from "node:assert/strict"
import { checkCovenant } from "polydeukes-effect"
import * as Embedded from "polydeukes-effect/Embedded"
import * as NodePdks from "polydeukes-effect/NodePdks"
import { atMost, interleaved } from "./measure.js"
import { checkArguments, edit, oneCall, protectedPaths, runnerOn } from "./workloads.js"

const { sink, repoRoot, input } = oneCall()

const command = () =>
  Command.make(sink, ...checkArguments).pipe(
    Command.workingDirectory(repoRoot),
    Command.feed(JSON.stringify(input)),
    Command.start,
    Effect.flatMap(({ exitCode, stdout, stderr }) =>
      Effect.all([exitCode, Stream.runDrain(stdout), Stream.runCollect(stderr)], { concurrency: 3 })
    ),
    Effect.scoped
  )
const spawns = await interleaved(
  {
    ours: (await runnerOn(NodePdks.layer))(() => checkCovenant({ repoRoot, input, executable: sink })),
    execa: () => execa(sink, checkArguments, { cwd: repoRoot, input: JSON.stringify(input) }),
    command: (await runnerOn(NodeContext.layer))(command)
  },
  { rounds: 1000 }
)
atMost("NodePdks against execa", 1, spawns.ours, spawns.execa)
atMost("NodePdks against Command", 1, spawns.ours, spawns.command)

// An entry matches at any depth, as itself or as a folder.
const forbid = (entry: string) =>
  `forbid(principal, action, resource) when { ${[entry, `${entry}/*`, `*/${entry}`, `*/${entry}/*`].map((glob) => `context.path like "${glob}"`).join(" || ")} };`
const staticPolicies = [
  "permit(principal, action, resource);",
  ...[...protectedPaths, "polydeukes.config.yaml"].map(forbid)
].join("\n")
assert.equal(cedar.preparsePolicySet("paths", { staticPolicies }).type, "success")
const authorize = ({ toolCalls: [{ fileChange }] }) =>
  cedar.statefulIsAuthorized({
    principal: { type: "Agent", id: "agent" },
    action: { type: "Action", id: "edit" },
    resource: { type: "File", id: fileChange.path },
    context: { path: fileChange.path },
    entities: [],
    preparsedPolicySetId: "paths"
  }).response.decision
assert.deepEqual([input, edit(10, {}, "db/migrations/1.sql")].map(authorize), ["allow", "deny"])

const inProcess = await interleaved(
  { ours: (await runnerOn(Embedded.layer))(() => checkCovenant({ repoRoot, input })), cedar: () => authorize(input) },
  { rounds: 20_000 }
)
atMost("Embedded against Cedar", 3, inProcess.ours, inProcess.cedar)
