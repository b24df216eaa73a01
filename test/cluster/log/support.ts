import { SqlClient } from "@effect/sql"
import { Clock, Duration, Effect, Exit, Layer, Scope, Stream } from "effect"
import { join } from "node:path"
import * as Embedded from "../../../src/Embedded.js"
import * as SqlReplayLog from "../../../src/SqlReplayLog.js"
import { create, inputOf, judge } from "../../support/calls.js"
import { project, vaultProject } from "../../support/project.js"

/** A writer of the chain, which lives until it is closed or the test ends. */
export const openLog = Effect.fnUntraced(function* (chain: string, options = {}) {
  const scope = yield* Effect.acquireRelease(Scope.make(), (scope) => Scope.close(scope, Exit.void))
  const layer = Layer.provide(SqlReplayLog.layer({ chain, ...options }), Embedded.layer)
  const services = yield* Layer.buildWithScope(layer, scope)
  const root = vaultProject({ "docs/a.md": "# Alpha\n\nbeta\n" })
  const check = (path: string, text?: string) => Effect.provide(judge(root, inputOf(create(path, text))), services)
  const tagOf = (path: string) => Effect.map(check(path), ({ _tag }) => _tag)
  return { root, services, check, tagOf, close: Scope.close(scope, Exit.void) }
})

export const entriesOf = (chain: string) => Effect.map(SqlReplayLog.verify({ chain }), ({ entries }) => entries)

export const logOf = (chain: string, ...paths: Array<string>) =>
  Effect.scoped(Effect.tap(openLog(chain), ({ check }) => Effect.forEach(paths, (path) => check(path))))

export const exported = (chain: string) => {
  const path = join(project(), "new folder", "run.jsonl")
  return Effect.as(SqlReplayLog.exportTo({ chain, path }), path)
}

export const rejudged = (repoRoot: string) =>
  Stream.runCollect(SqlReplayLog.rejudge({ chain: "a", repoRoot })).pipe(
    Effect.map((checks) => [...checks]),
    Effect.provide(Embedded.layerWith({ dryRun: true }))
  )

/** The client, with each statement of the log passed through `intercept`. */
export const intercepting = (sql, intercept) => {
  const reserve = Effect.map(sql.reserve, (connection) => ({
    executeValues: (text, parameters) => intercept(connection.executeValues(text, parameters), text)
  }))
  const client = new Proxy(sql, { get: (target, key) => (key === "reserve" ? reserve : target[key]) })
  return Effect.provideService(SqlClient.SqlClient, client)
}

/** Scales the pauses between looks at a claim, and between its renewals, but no deadline. */
const withPausesTimes = (factor: number) => {
  const clock = Clock.make()
  const sleep = (pause) => clock.sleep(Duration.toMillis(pause) < 3000 ? Duration.times(pause, factor) : pause)
  return Effect.withClock(Object.assign(Object.create(clock), { sleep }))
}

export const [hurried, stalled] = [withPausesTimes(0.02), withPausesTimes(1000)]
