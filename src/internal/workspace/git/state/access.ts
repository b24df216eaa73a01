// Runs git on a repository whose folders are known.
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { existsSync } from "node:fs"
import type { Unjudged } from "../../../../Verdict.js"
import type { RepositoryPlace } from "../../store/format.js"
import { type Git, gitIn, type GitPlace } from "../run.js"
import { settingNames, silencingHooks, userVariables } from "../settings.js"

const gitPlaceOf = ({ top, gitFolder }: RepositoryPlace, deadline: Duration.Duration): GitPlace => ({
  cwd: existsSync(top) ? top : "/",
  env: {
    ...userVariables(),
    GIT_DIR: gitFolder,
    GIT_WORK_TREE: top,
    GIT_NO_REPLACE_OBJECTS: "1",
    GIT_OPTIONAL_LOCKS: "0",
    GIT_LITERAL_PATHSPECS: "1"
  },
  options: ["-c", "core.fsmonitor=false"],
  deadline
})

/** Use it only for commands that write nothing, since those run no hook. */
export const readingGit = (place: RepositoryPlace, deadline: Duration.Duration): Git =>
  gitIn(gitPlaceOf(place, deadline))

/** No hook runs under this git, so none can veto an undo. */
export const writingGit = (place: RepositoryPlace, deadline: Duration.Duration): Effect.Effect<Git, Unjudged> =>
  Effect.gen(function* () {
    const plain = gitPlaceOf(place, deadline)
    const { options, env } = yield* silencingHooks(yield* settingNames(gitIn(plain)))
    const withoutHooks = [...plain.options!, "-c", "core.hooksPath=/dev/null", ...options]
    return gitIn({ ...plain, options: withoutHooks, env: { ...plain.env, ...env } })
  })

export const linesOf = (output: string): Array<string> => output.split("\n").filter(Boolean)

export const asLines = (items: Iterable<string>): string => Array.from(items, (item) => `${item}\n`).join("")
