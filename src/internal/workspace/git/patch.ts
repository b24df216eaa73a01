import * as Effect from "effect/Effect"
import { Unjudged } from "../../../Verdict.js"
import { pastSizeLimit } from "../../core/limits.js"
import { headerNames } from "../../engine/diff/paths.js"
import { changesBinaryFile, withBinaryHalvesEmptied } from "./halfBinary.js"
import { sizesOf, standInsForBlobs } from "./largeFiles.js"
import type { Repository } from "./repository.js"
import { asBytes, fromLatin1 } from "./run.js"
import { changesBetween, diffTreeArguments, fetchBlobs, type TreePair, withEntries } from "./trees.js"

export interface Patch {
  readonly bytes: Buffer
  /** The paths of all changed files. */
  readonly paths: ReadonlyArray<string>
  /** The text files that are too large for their lines to be in the patch. */
  readonly unread: ReadonlyArray<string>
  /** The folders that were left out because they cannot be read. */
  readonly closed?: ReadonlyArray<string>
}

/** Makes the refusal for a diff that is too large. It names the file or top-level folder that contributes most. */
const tooLargeBecauseOf = (weights: ReadonlyArray<readonly [string, number]>): Unjudged => {
  const totals = new Map<string, number>()
  for (const [path, size] of weights) {
    for (const name of new Set([path, path.replace(/\/.*/s, "/")])) totals.set(name, (totals.get(name) ?? 0) + size)
  }
  const heaviestFirst = [...totals].sort(([, a], [, b]) => b - a)
  const [top, topSize] = heaviestFirst[0]!
  const [name] = heaviestFirst.find(([each, size]) => !each.endsWith("/") && size > topSize / 4) ?? [top]
  const advice = "commit the change in parts, or add to .gitignore what does not belong in git"
  const reason = `${pastSizeLimit("the diff")}, and its largest part is ${JSON.stringify(name)}: ${advice}`
  return new Unjudged({ kind: "TooLarge", reason })
}

/** Makes the patch between two trees. For a repository nested in the root, `shownUnder` is put before every path. */
export const patchBetween = (
  repository: Repository,
  trees: TreePair,
  shownUnder: string = ""
): Effect.Effect<Patch, Unjudged> =>
  Effect.gen(function* () {
    const shown = (path: string): string => shownUnder + fromLatin1(path)
    yield* fetchBlobs(repository, trees)
    const changes = yield* changesBetween(repository, trees)
    if (changes.length === 0) return { bytes: Buffer.alloc(0), paths: [], unread: [] }
    const sizeOf = yield* sizesOf(
      repository,
      changes.flatMap(({ before, after }) => [before, after])
    )
    const old = yield* standInsForBlobs(repository, changes, "before", sizeOf)
    const next = yield* standInsForBlobs(repository, changes, "after", sizeOf)
    const from = yield* withEntries(repository, trees[0], old.entries)
    const to = yield* withEntries(repository, trees[1], next.entries)

    const prefixes = [`--src-prefix=a/${shownUnder}`, `--dst-prefix=b/${shownUnder}`]
    const print = (pair: TreePair) =>
      Effect.mapError(
        repository.blank([...diffTreeArguments(repository), "--patch", ...prefixes, ...pair]),
        (error) => {
          if (error.kind !== "TooLarge") return error
          const replaced = new Set([...old.entries, ...next.entries].map(([path]) => path))
          const shownWhole = changes.filter(({ path }) => !replaced.has(path))
          return tooLargeBecauseOf(
            shownWhole.map(({ path, before, after }) => [shown(path), sizeOf(before) + sizeOf(after)])
          )
        }
      )
    const first = yield* print([from, to])
    const emptied = changesBinaryFile(first) ? yield* withBinaryHalvesEmptied(repository, [from, to]) : undefined
    const text = emptied === undefined ? first : yield* print(emptied)
    const unread = [...old.unread, ...next.unread].map(shown)
    return { bytes: asBytes(text), paths: changes.map(({ path }) => shown(path)), unread }
  })

export const hasBinaryFile = ({ bytes }: Patch): boolean => bytes.includes("\nBinary files ")

const binaryBlock = /(?<=^|\n)(diff --git (.*)\n(?:(?:old|new|deleted|index) .*\n)*)Binary files .*\n/g

/**
 * Removes git's "Binary files differ" line for these paths. Disciplines skip a file with that line. Without it, they
 * see a changed file that has no changed lines.
 */
export const withoutBinaryMarks = ({ bytes }: Patch, paths: ReadonlySet<string>): Buffer =>
  asBytes(
    bytes
      .toString("latin1")
      .replace(binaryBlock, (block, unmarked: string, header: string) =>
        paths.has(headerNames(header)![1].slice("b/".length)) ? unmarked : block
      )
  )
