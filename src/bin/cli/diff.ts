import * as Effect from "effect/Effect"
import { checkChangeSet, Covenant, type Options, verdict } from "../../Covenant.js"
import * as Git from "../../Git.js"
import { protectedPathsRule } from "../../internal/engine/judge/waivers.js"
import { enterRoot } from "../../internal/verbs/root.js"
import { withProjectRules } from "../../internal/workspace/evidence/project.js"
import { explainHidden } from "../../internal/workspace/git/hidden.js"
import type { Unjudged, Verdict } from "../../Verdict.js"
import { makeCommand, type PlainCommand, text, texts, toggle, type ValuesOf } from "./command.js"
import { chooseEngine } from "./engine.js"
import { checkOptions, judgeAndReport, readSource, reportOptions } from "./judging.js"
import { mistake } from "./output.js"
import type { ReportedVerdict } from "./report/annotations.js"

const judgeDiff = (source: Effect.Effect<Uint8Array, Unjudged>, options: Options) =>
  verdict(Effect.flatMap(source, (diff) => checkChangeSet({ ...options, diff })))

const judgeEachCommit = (commits: Effect.Effect<ReadonlyArray<Git.Commit>, Unjudged>, options: Options) =>
  Effect.matchEffect(commits, {
    onFailure: (unjudged) => Effect.succeed([{ verdict: unjudged }]),
    onSuccess: (all): Effect.Effect<ReadonlyArray<ReportedVerdict>, never, Covenant> =>
      // If the range has no commits, an empty diff is judged, so that a missing engine or a broken config still fails.
      all.length === 0
        ? Effect.map(judgeDiff(Effect.succeed(new Uint8Array()), options), (each) => [{ verdict: each }])
        : Effect.forEach(all, (commit) =>
            Effect.map(judgeDiff(commit.diff, options), (each) => ({ verdict: each, commit }))
          )
  })

/** Explains any refused file that `git status` does not show, since its refusal would otherwise be a mystery. */
const notesOn = (outcome: Verdict, root: string): Effect.Effect<ReadonlyArray<string>> => {
  if (outcome._tag !== "Blocked") return Effect.succeed([])
  const paths = outcome.findings.flatMap(({ level, path }) => (level === "block" && path) || [])
  return explainHidden(root, [...new Set(paths)])
}

/** Refuses a waiver that would have no effect, which would leave a person wondering why the check still fails. */
const checkWaivers = Effect.fnUntraced(function* (waived: ReadonlyArray<string>, given: ValuesOf<typeof checkOptions>) {
  if (waived.length === 0) return
  if (chooseEngine(given).name !== "embedded") return yield* mistake("pdks cannot waive a rule; use --engine embedded")
  const root = enterRoot(given.root)
  // If the root or the config cannot be read, the check itself reports that.
  if (typeof root !== "string") return
  const ids = yield* Effect.orElseSucceed(
    withProjectRules(root, given.configLayer, ({ config }) =>
      Effect.succeed([protectedPathsRule, ...config.disciplines.map(({ id }) => id)])
    ),
    () => undefined
  )
  const unknown = ids && waived.find((id) => !ids.includes(id))
  if (unknown) return yield* mistake(`there is no rule ${unknown} to waive; a diff is judged by ${ids.join(", ")}`)
})

const waiving = (waived: ReadonlyArray<string>) =>
  Effect.updateService(Covenant, ({ check }) => ({ check: (request) => check(Object.assign({ waived }, request)) }))

export const diff: PlainCommand = makeCommand({
  description: "Judge a diff. By default it is the working tree, including untracked files.",
  options: {
    staged: toggle("Judge the staged changes."),
    since: text("REV", "Judge the commits since REV and the uncommitted work together."),
    range: text("A..B", "Judge the changes from A to B, or from their merge base for A...B."),
    eachCommit: toggle("Judge each commit of the range on its own."),
    file: text("PATCH", "Judge a patch file, or stdin for -."),
    waive: texts("RULE", "Let this rule only advise. Give self-mod for the protected paths. It can be repeated."),
    ...checkOptions,
    ...reportOptions
  },
  run: ({ staged, since, range, eachCommit, file, waive, ...given }) => {
    if ([staged, since, range, file].filter(Boolean).length > 1) {
      return mistake("give only one of --staged, --since, --range and --file")
    }
    if (eachCommit && range === undefined) return mistake("--each-commit needs --range")
    const git = { repoRoot: given.root, configLayer: given.configLayer, timeout: given.timeout * 1000 }
    const report = judgeAndReport(
      given,
      Effect.fnUntraced(
        function* (options) {
          if (file !== undefined) return [{ verdict: yield* judgeDiff(readSource(file), options) }]
          if (staged) return [{ verdict: yield* judgeDiff(Git.staged(git), options) }]
          if (range !== undefined) {
            if (eachCommit) return yield* judgeEachCommit(Git.commits({ ...git, range }), options)
            return [{ verdict: yield* judgeDiff(Git.range({ ...git, range }), options) }]
          }
          const onDisk = since === undefined ? Git.workingTree(git) : Git.since({ ...git, revision: since })
          const outcome = yield* judgeDiff(onDisk, options)
          return [{ verdict: outcome, notes: yield* notesOn(outcome, given.root) }]
        },
        (judging) => waiving(waive)(judging)
      )
    )
    return Effect.zipRight(checkWaivers(waive, given), report)
  }
})
