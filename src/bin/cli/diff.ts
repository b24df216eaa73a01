import * as Command from "@effect/cli/Command"
import * as Options from "@effect/cli/Options"
import * as Effect from "effect/Effect"
import { checkChangeSet } from "../../Covenant.js"
import * as Git from "../../Git.js"
import { optionalText } from "./engine.js"
import { judging, readSource, reportVerdict } from "./judging.js"
import { mistake } from "./output.js"

export const diff = Command.make(
  "diff",
  {
    staged: Options.boolean("staged").pipe(Options.withDescription("Judge the staged changes.")),
    range: optionalText("range", "A..B", "Judge the changes from A to B, or from their merge base for A...B."),
    file: optionalText("file", "PATCH", "Judge a patch file, or stdin for -."),
    judging
  },
  ({ staged, range, file, judging }) => {
    const { options } = judging
    const sources = [
      ...(staged ? [Git.staged(options)] : []),
      ...(range === undefined ? [] : [Git.range({ ...options, range })]),
      ...(file === undefined ? [] : [readSource(file)])
    ]
    if (sources.length > 1) return mistake("give only one of --staged, --range and --file")
    const source = sources[0] ?? Git.workingTree(options)
    return reportVerdict(
      judging,
      Effect.flatMap(source, (diff) => checkChangeSet({ ...options, diff }))
    )
  }
).pipe(Command.withDescription("Judge a diff: the working tree, untracked files included, by default."))
