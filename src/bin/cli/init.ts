import { FileSystem } from "@effect/platform/FileSystem"
import { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import { configNames } from "../../internal/engine/config/configFile.js"
import { type Command, makeCommand } from "./command.js"
import { root } from "./engine.js"
import { mistake, print } from "./output.js"

const starter = String.raw`# The rules that coding agents are held to here. This file is always protected itself.

# No tool may change these, and no shell command may mention them. They are literal paths, not globs.
protectedPaths:
  - .git/hooks
  - .github/workflows

# Rules about files, judged on tool calls and on diffs. A rule only advises unless it says "enforce: block".
disciplines:
  - id: no-conflict-markers
    why: a merge was left unfinished
    declare:
      mechanism: added-only
      supply: { post: empty } # a deleted file has no new text
      extract:
        markers:
          - { op: source, of: post }
          - { op: lines }
          - { op: matches, re: '^(<{7}|>{7}) ' }
      relate:
        - id: none
          relation: { op: empty, of: markers }
          message: 'conflict marker {value}'

# Rules about shell commands, actors and earlier tool calls go in this list.
sessionDisciplines: []

# The Markdown that "pdks-effect search" reads.
memory:
  include:
    - 'docs/**/*.md'
`

export const init: Command = makeCommand({
  description: "Write a commented starter config. It overwrites nothing.",
  options: { root },
  run: ({ root }) =>
    Effect.gen(function* () {
      const [fs, path] = [yield* FileSystem, yield* Path]
      const candidates = configNames.map((name) => path.join(root, name))
      // A second config under another name would make the project's rules ambiguous.
      const [existing] = yield* Effect.filter(candidates, fs.exists)
      if (existing !== undefined) return yield* mistake(`${existing} already exists; nothing was written`)
      yield* fs.writeFileString(candidates[0]!, starter, { flag: "wx" })
      yield* print(
        `Wrote ${candidates[0]}. Add .polydeukes/ to .gitignore.\nCommit the config: it protects itself, so a diff is Blocked until then.`
      )
    }).pipe(
      Effect.catchTag("SystemError", "BadArgument", (error) =>
        mistake(`cannot write a config in ${root}: ${error.description}`)
      )
    )
})
