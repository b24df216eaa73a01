// Adds to a patch whatever the project's rules need in order to judge it. All of that goes into the patch's text, so a
// copy of the patch gets the same verdict.
import * as Effect from "effect/Effect"
import { Unjudged } from "../../../Verdict.js"
import { alsoChangedNote, exactPathsNote } from "../../engine/diff/notes.js"
import { startsInRoot } from "../../engine/diff/prefixes.js"
import { invalidInput } from "../../verbs/failures.js"
import { versionsNote } from "../../verbs/fileVersions.js"
import { type ProjectRules, withProjectRules } from "../evidence/project.js"
import { versionsIn } from "./boundFiles.js"
import { blocksForLinks } from "./links.js"
import { showMovesAsEdits } from "./moves.js"
import { hasBinaryFile, type Patch, withoutBinaryMarks } from "./patch.js"
import type { Repository } from "./repository.js"
import { changedOnBranch } from "./revisions.js"
import { ruleNeeds } from "./ruleNeeds.js"

export interface Made {
  readonly patch: Patch
  /** The tree that results from the patch. It is absent if the patch leads to the files on disk. */
  readonly to?: string
  /** True if the patch would be the next commit on the current branch. */
  readonly followsBranch?: boolean
}

const tooLargeFor = ({ path, rule }: { readonly path: string; readonly rule: string }): Unjudged => {
  const cause = `${JSON.stringify(path)} is too large for the rule '${rule}' to read (past 64 MiB)`
  return new Unjudged({
    kind: "TooLarge",
    reason: `${cause}: add it to .gitignore, or leave it out of that rule's scope`
  })
}

const fit = Effect.fnUntraced(function* (
  repository: Repository,
  project: ProjectRules,
  { followsBranch, patch, to }: Made
) {
  const { disciplines: rules } = project.config
  const closed = patch.closed?.find(project.singlesOut)
  if (closed !== undefined)
    return yield* Effect.fail(invalidInput(`cannot read the folder ${JSON.stringify(closed)}, which a rule guards`))
  if (patch.paths.length === 0) return undefined
  const { boundFiles, unmet, wantedByPath } = ruleNeeds(rules, patch)
  if (unmet !== undefined) return yield* Effect.fail(tooLargeFor(unmet))

  const earlier =
    followsBranch && rules.some(({ reads }) => reads.has("changes")) ? yield* changedOnBranch(repository) : []
  const mayLookPrefixed = patch.paths.some((path) => /^[ab]\//.test(path) || !startsInRoot(path, repository.root))
  const bytes = Buffer.concat([
    Buffer.from((mayLookPrefixed ? exactPathsNote : "") + alsoChangedNote(earlier)),
    yield* showMovesAsEdits(
      repository,
      rules,
      hasBinaryFile(patch) ? withoutBinaryMarks(patch, wantedByPath) : patch.bytes
    ),
    Buffer.from(yield* blocksForLinks(repository, project, patch, to))
  ])
  return { bytes, files: to === undefined ? {} : yield* versionsIn(repository, to, boundFiles) }
})

export const forRules = (
  repository: Repository,
  configLayer: string | undefined,
  made: Made
): Effect.Effect<Uint8Array, Unjudged> =>
  Effect.gen(function* () {
    const fitted = yield* withProjectRules(repository.root, configLayer, (project) => fit(repository, project, made))
    if (fitted === undefined) return made.patch.bytes
    const { bytes, files } = fitted
    if (made.to === undefined && made.patch.unread.length === 0) return bytes
    return Buffer.concat([bytes, Buffer.from(yield* versionsNote(bytes, configLayer, files))])
  })
