import { FileSystem } from "@effect/platform/FileSystem"
import { expect } from "@effect/vitest"
import { Effect } from "effect"
import * as Evidence from "../../../../src/Evidence.js"
import { verdict } from "../../../../src/index.js"
import { readOnly } from "../../../../src/internal/engine/recipes/recipes.js"
import { withProjectRules } from "../../../../src/internal/workspace/evidence/project.js"
import { linked, project, vaultProject, write } from "../../../support/project.js"
import { test } from "../git/support.js"

/** A project in which the paths that match the pattern are read-only. */
const locking = (pattern: string) => {
  const rule = readOnly(["any"], {})
  const declare = { ...rule.declare, scope: { source: "target.path", include: [pattern] } }
  return project({ "polydeukes.config.yaml": { disciplines: [{ ...rule, declare }] } })
}

test("a link through which a guarded link leads may not be removed", function* () {
  const repoRoot = linked(vaultProject({ end: "" }), { vault: "middle", middle: "end" })
  expect((yield* verdict(Evidence.checkRemove({ repoRoot, path: "middle" })))._tag).toBe("Blocked")
})

test("a link is guarded as soon as the config names it", function* () {
  const repoRoot = linked(vaultProject({ "AGENTS.md": "" }), { "CLAUDE.md": "AGENTS.md" })
  const check = verdict(Evidence.checkWrite({ repoRoot, path: "AGENTS.md", content: "new" }))
  expect((yield* check)._tag).toBe("Upheld")
  write(repoRoot, { "polydeukes.config.yaml": { protectedPaths: ["CLAUDE.md"] } })
  expect((yield* check)._tag).toBe("Blocked")
})

test("a disk that cannot say whether it folds case is taken to fold it", function* () {
  const check = Evidence.checkWrite({ repoRoot: vaultProject(), path: "VAULT/key", content: "" })
  const failing = Effect.updateService(FileSystem, (fs) => ({ ...fs, exists: () => Effect.fail("no answer") }))
  expect((yield* failing(verdict(check)))._tag).toBe("Blocked")
})

test("a pattern that takes too long on a path is Unjudged", function* () {
  const asked = withProjectRules(locking("^(a+)+$"), undefined, ({ isGuarded }) =>
    Effect.sync(() => isGuarded(`${"a".repeat(60)}!`))
  )
  expect(yield* Effect.flip(asked)).toMatchObject({ _tag: "Unjudged", kind: "Timeout" })
})
