import * as Effect from "effect/Effect"
import { checkChangeSet, type Covenant, type Options, verdict } from "../../Covenant.js"
import * as Git from "../../Git.js"
import { explainHidden } from "../../internal/workspace/git/hidden.js"
import type { Unjudged, Verdict } from "../../Verdict.js"
import { makeCommand, type PlainCommand, text, toggle } from "./command.js"
import { checkOptions, judgeAndReport, readSource, reportOptions } from "./judging.js"
import { mistake } from "./output.js"
import type { Judged } from "./report/annotations.js"

const judgeDiff = (source: Effect.Effect<Uint8Array, Unjudged>, options: Options) =>
  verdict(Effect.flatMap(source, (diff) => checkChangeSet({ ...options, diff })))

const judgeEachCommit = (commits: Effect.Effect<ReadonlyArray<Git.Commit>, Unjudged>, options: Options) =>
  Effect.matchEffect(commits, {
    onFailure: (unjudged) => Effect.succeed([{ verdict: unjudged }]),
    onSuccess: (all): Effect.Effect<ReadonlyArray<Judged>, never, Covenant> =>
      // With no commit, a missing engine or a config that does not load must still refuse.
      all.length === 0
        ? Effect.map(judgeDiff(Effect.succeed(new Uint8Array()), options), (each) => [{ verdict: each }])
        : Effect.forEach(all, (commit) =>
            Effect.map(judgeDiff(commit.diff, options), (each) => ({ verdict: each, commit }))
          )
  })

/** A refusal of a file that `git status` does not show needs a word of explanation. */
const notesOn = (outcome: Verdict, root: string): Effect.Effect<ReadonlyArray<string>> => {
  if (outcome._tag !== "Blocked") return Effect.succeed([])
  const paths = outcome.findings.flatMap(({ level, path }) => (level === "block" && path) || [])
  return explainHidden(root, [...new Set(paths)])
}

export const diff: PlainCommand = makeCommand({
  description: "Judge a diff: the working tree, untracked files included, by default.",
  options: {
    staged: toggle("Judge the staged changes."),
    since: text("REV", "Judge the commits since REV and the uncommitted work together."),
    range: text("A..B", "Judge the changes from A to B, or from their merge base for A...B."),
    eachCommit: toggle("Judge each commit of the range on its own."),
    file: text("PATCH", "Judge a patch file, or stdin for -."),
    ...checkOptions,
    ...reportOptions
  },
  run: ({ staged, since, range, eachCommit, file, ...given }) => {
    if ([staged, since, range, file].filter(Boolean).length > 1) {
      return mistake("give only one of --staged, --since, --range and --file")
    }
    if (eachCommit && range === undefined) return mistake("--each-commit needs --range")
    const git = { repoRoot: given.root, configLayer: given.configLayer, timeout: given.timeout * 1000 }
    return judgeAndReport(
      given,
      Effect.fnUntraced(function* (options) {
        if (file !== undefined) return [{ verdict: yield* judgeDiff(readSource(file), options) }]
        if (staged) return [{ verdict: yield* judgeDiff(Git.staged(git), options) }]
        if (range !== undefined) {
          if (eachCommit) return yield* judgeEachCommit(Git.commits({ ...git, range }), options)
          return [{ verdict: yield* judgeDiff(Git.range({ ...git, range }), options) }]
        }
        const onDisk = since === undefined ? Git.workingTree(git) : Git.since({ ...git, revision: since })
        const outcome = yield* judgeDiff(onDisk, options)
        return [{ verdict: outcome, notes: yield* notesOn(outcome, given.root) }]
      })
    )
  }
})
