// The guard lets an agent mend a file that it has created and committed. A diff of uncommitted work must agree, or a
// pre-commit hook would refuse to commit the mended file.
import * as Effect from "effect/Effect"
import type { Unjudged } from "../../../Verdict.js"
import { unlessThrown } from "../../core/values.js"
import { editOf, sideWithText } from "../authorship/edit.js"
import { basesAt, withOwnFiles } from "../authorship/ownFiles.js"
import { withProjectRules } from "../evidence/project.js"
import { coverageOf } from "../snapshot/coverage.js"
import { defaultGitDeadline } from "../steps/plan.js"
import { homeOf } from "../store/home.js"
import { hasLedger, openLedger } from "../store/ledger.js"
import type { Repository } from "./repository.js"
import { changesBetween, isAbsent, type TreePair, withEntries } from "./trees.js"

/** Gives the first tree without the agent's own files that the second one changes, so that they read as new. */
export const withoutOwnFiles = (
  repository: Repository,
  configLayer: string | undefined,
  trees: TreePair
): Effect.Effect<string, Unjudged> =>
  Effect.gen(function* () {
    const { root } = repository
    // Without a store that this user can reach, no file counts as the agent's own, which is the stricter verdict.
    const home = unlessThrown(() => homeOf(root, undefined))
    if (home === undefined || !unlessThrown(() => hasLedger(home))) return trees[0]
    const changes = (yield* changesBetween(repository, trees)).filter(({ before }) => !isAbsent(before))
    const edits = changes.map(({ path }) => editOf("index", path, sideWithText(""), sideWithText("")))
    const shown = yield* withProjectRules(root, configLayer, ({ config }) => {
      const basesOf = basesAt(undefined, defaultGitDeadline)
      return withOwnFiles({ root, config, coverage: coverageOf(config, []), ledger: openLedger(home), basesOf }, edits)
    })
    const own = new Set(shown?.edits.filter(({ before }) => before === undefined).map(({ origin }) => origin))
    const removals = changes
      .filter(({ path }) => own.has(path))
      .map(({ path, before }) => [path, { mode: "0", id: before.id }] as const)
    return yield* withEntries(repository, trees[0], removals)
  })
