// The cost of one call, beside the floor and the peers.
import * as cedar from "@cedar-policy/cedar-wasm/nodejs"
import * as NodeContext from "@effect/platform-node/NodeContext"
import * as Command from "@effect/platform/Command"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { execa } from "execa"
import assert from "node:assert/strict"
import { dirname } from "node:path"
import { checkCovenant } from "polydeukes-effect"
import * as Embedded from "polydeukes-effect/Embedded"
import * as NodePdks from "polydeukes-effect/NodePdks"
import { atMost, fasterBy, interleaved, ms, note } from "./measure.js"
import { bareSpawn, compileSink, disciplines, edit, project, protectedPaths, runnerOn } from "./workloads.js"

const sink = compileSink()
const input = edit(2048)
const args = ["covenant", "check", "--enforce", "block", "--unattended"]
const repoRoot = project({ protectedPaths })
const floor = () => bareSpawn(sink, args, repoRoot, JSON.stringify(input))
process.env.PATH += `:${dirname(sink)}`

const spawned = await runnerOn(NodePdks.layer)
const command = () =>
  Command.make(sink, ...args).pipe(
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
    floor,
    NodePdks: spawned(() => checkCovenant({ repoRoot, input, executable: sink })),
    full: spawned(() => checkCovenant({ repoRoot, input, timeout: "2 seconds" })),
    execa: () => execa(sink, args, { cwd: repoRoot, input: JSON.stringify(input) }),
    Command: (await runnerOn(NodeContext.layer))(command)
  },
  { rounds: 150, calls: 20 }
)
atMost("NodePdks against the floor", 1.25, spawns.NodePdks, spawns.floor)
atMost("NodePdks against execa", 1, spawns.NodePdks, spawns.execa)
atMost("NodePdks against Command", 1, spawns.NodePdks, spawns.Command)
note(
  "NodePdks with a PATH search and a deadline",
  `${(spawns.full / spawns.floor).toFixed(2)} × the floor (${ms(spawns.full)})`
)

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

const embedded = await runnerOn(Embedded.layer)
const ruled = project({ protectedPaths, disciplines })
const contenders = {
  floor,
  paths: embedded(() => checkCovenant({ repoRoot, input })),
  rules: embedded(() => checkCovenant({ repoRoot: ruled, input, timeout: "2 seconds" })),
  cedar: () => authorize(input)
}
const warm = await interleaved(contenders, { rounds: 100, calls: 100 })
fasterBy("Embedded, protected paths", 15, warm.paths, warm.floor)
atMost("Embedded, protected paths, against Cedar", 3, warm.paths, warm.cedar)
fasterBy("Embedded, 20 disciplines and a deadline", 5, warm.rules, warm.floor)

// A spawn leaves the host's pages write-protected and its caches cold, and the next call pays for that.
const cold = await interleaved(contenders, { rounds: 1000 })
const { paths, rules } = cold
note(
  "The same with turns of one call, between spawns",
  `${(cold.floor / paths).toFixed(1)} × faster (${ms(paths)}), ${(paths / cold.cedar).toFixed(2)} × Cedar, ${(cold.floor / rules).toFixed(1)} × faster (${ms(rules)})`
)
