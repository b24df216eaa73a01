// A file that a guarded step created is the agent's own until it reaches the base branch. The judge sees it as still
// being created, so the agent can mend, move or delete it.
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { dirname, relative } from "node:path"
import type { Unjudged } from "../../../Verdict.js"
import type { Config } from "../../engine/config/config.js"
import { countsItems } from "../../engine/rules/moves.js"
import { findOnPath } from "../../pdks/executables.js"
import type { Git } from "../git/run.js"
import { linesOf, readingGit } from "../git/state/access.js"
import { findBlobs } from "../git/state/objects.js"
import { repositoryAround } from "../git/state/place.js"
import { readBase } from "../git/state/read.js"
import { type Coverage, mayCover, readsText, rulesOf } from "../snapshot/coverage.js"
import { bytePath, readablePath } from "../snapshot/paths.js"
import type { RepositoryPlace } from "../store/format.js"
import { type Ledger, noFile } from "../store/ledger.js"
import { shortHash } from "../store/pack.js"
import type { Edit } from "./edit.js"

export interface Bases {
  readonly git: Git
  readonly commits: ReadonlyArray<string>
  /** There is no base branch, so `commits` has the one that is checked out. */
  readonly isStrict: boolean
}

export interface Ownership {
  readonly root: string
  readonly config: Config | undefined
  readonly coverage: Coverage
  readonly ledger: Ledger
  /** `undefined` where git is not installed. */
  readonly basesOf: (place: RepositoryPlace) => Effect.Effect<Bases | undefined, Unjudged>
}

/** Asks git for the base as it is now. `named` is the option `base`. */
export const basesAt = (named: string | undefined, deadline: Duration.Duration): Ownership["basesOf"] =>
  Effect.fnUntraced(function* (place: RepositoryPlace) {
    if (findOnPath("git") === undefined) return undefined
    const git = readingGit(place, deadline)
    const base = yield* readBase(git, named)
    if (base !== undefined) return { git, commits: [base], isStrict: false }
    const commits = linesOf(yield* git(["rev-parse", "--quiet", "--verify", "HEAD"], { accept: [1] }))
    return { git, commits, isStrict: true }
  })

export interface WithOwnFiles {
  readonly edits: Array<Edit>
  /** The files that a step created, and that are judged as any other because there is no base branch. */
  readonly strict: Array<string>
}

/**
 * Whether some rule treats a new file differently from an old one. Rules that count matches are left out: they need the
 * old text, or a moved file's matches would count as added.
 */
const tellsNewFromOld = ({ config }: Ownership, path: string): boolean =>
  rulesOf(config).some((rule) => readsText(rule) && !countsItems(rule) && mayCover(rule, path))

const wasCreated = ({ ledger }: Ownership, { origin, source }: Edit): boolean => {
  const { isCreated, versions } = ledger.authorshipOf(origin)
  // If the agent deleted its file and one is there again, someone else created that one.
  return isCreated && (source !== "disk" || versions.at(-1) !== noFile)
}

/** Whether the edit only takes back what guarded steps have done to the file since its last commit. */
const takesBackOwnEdits = (
  { coverage, ledger }: Ownership,
  { path, origin, before, after, isBackToHead }: Edit
): boolean => {
  if (!isBackToHead || before === undefined || after === undefined || !coverage.isTextRead(path)) return false
  const { versions } = ledger.authorshipOf(origin)
  return [before, after].every((side) => versions.includes(shortHash(side.text())))
}

const notOnBase = Effect.fnUntraced(function* (ownership: Ownership, origins: ReadonlySet<string>) {
  const byRepository = new Map<string, { place: RepositoryPlace; origins: Array<string> }>()
  for (const origin of origins) {
    const place = repositoryAround(dirname(`${ownership.root}/${readablePath(origin)}`))
    if (place === undefined) continue
    if (!byRepository.has(place.top)) byRepository.set(place.top, { place, origins: [] })
    byRepository.get(place.top)!.origins.push(origin)
  }
  const [own, strict] = [new Set(origins), [] as Array<string>]
  for (const { place, origins } of byRepository.values()) {
    const bases = yield* ownership.basesOf(place)
    if (bases === undefined) continue
    const namesOf = (origin: string): Array<string> =>
      bases.commits.map(
        (commit) => `${commit}:${bytePath(relative(place.top, `${ownership.root}/${readablePath(origin)}`))}`
      )
    const found = yield* findBlobs(bases.git, origins.flatMap(namesOf))
    for (const origin of origins.filter(
      (each) => /[\r\n]/.test(each) || namesOf(each).some((name) => found.has(name))
    )) {
      own.delete(origin)
      if (bases.isStrict) strict.push(readablePath(origin))
    }
  }
  return { own, strict }
})

/** The edits as the judge should see them. Commits must come in their order. */
export const withOwnFiles = (ownership: Ownership, all: ReadonlyArray<Edit>): Effect.Effect<WithOwnFiles, Unjudged> =>
  Effect.gen(function* () {
    const mayBeOwn = ({ path, source }: Edit): boolean => source !== "setting" && !ownership.coverage.isReadOnly(path)
    const edits = all.filter((edit) => !(mayBeOwn(edit) && takesBackOwnEdits(ownership, edit)))
    const firstCommitted = new Map(
      edits.toReversed().flatMap((edit) => (edit.commit ? [[edit.origin, edit] as const] : []))
    )
    const isNewInStep = ({ commit, origin }: Edit): boolean =>
      !!commit && firstCommitted.get(origin)!.before === undefined
    const created = new Set(
      edits.filter(
        (edit) =>
          edit.before !== undefined &&
          mayBeOwn(edit) &&
          tellsNewFromOld(ownership, edit.path) &&
          (isNewInStep(edit) || wasCreated(ownership, edit))
      )
    )
    const { own, strict } = yield* notOnBase(ownership, new Set(Array.from(created, ({ origin }) => origin)))
    const asCreated = (edit: Edit): Array<Edit> => (edit.after === undefined ? [] : [{ ...edit, before: undefined }])
    return {
      strict,
      edits: edits.flatMap((edit) => (created.has(edit) && own.has(edit.origin) ? asCreated(edit) : edit))
    }
  })

export const noBaseNote = (strict: ReadonlyArray<string>, base: string | undefined): string =>
  `${strict.join(", ")} counts as an existing file, because it is committed and ` +
  (base === undefined
    ? "no base branch was found (the remote's default branch, main or master). A person can name one with the option base."
    : `the base branch ${base} was not found.`)
