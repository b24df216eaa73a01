import * as Effect from "effect/Effect"
import { checkChangeSet, verdict } from "../../Covenant.js"
import * as Git from "../../Git.js"
import { type Command, makeCommand, text, toggle } from "./command.js"
import { checkOptions, judgeAndReport, readSource, reportOptions } from "./judging.js"
import { mistake } from "./output.js"

export const diff: Command = makeCommand({
  description: "Judge a diff: the working tree, untracked files included, by default.",
  options: {
    staged: toggle("Judge the staged changes."),
    range: text("A..B", "Judge the changes from A to B, or from their merge base for A...B."),
    file: text("PATCH", "Judge a patch file, or stdin for -."),
    ...checkOptions,
    ...reportOptions
  },
  run: ({ staged, range, file, ...given }) => {
    const repoRoot = given.root
    const sources = [
      ...(staged ? [Git.staged({ repoRoot })] : []),
      ...(range === undefined ? [] : [Git.range({ repoRoot, range })]),
      ...(file === undefined ? [] : [readSource(file)])
    ]
    if (sources.length > 1) return mistake("give only one of --staged, --range and --file")
    return judgeAndReport(given, (options) =>
      (sources[0] ?? Git.workingTree({ repoRoot })).pipe(
        Effect.flatMap((diff) => checkChangeSet({ ...options, diff })),
        verdict,
        Effect.map((outcome) => [{ verdict: outcome }])
      )
    )
  }
})
