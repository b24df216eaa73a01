// Recognises a created file as a deleted file that was moved. A rule against new text then does not count the text that
// the file already had.
import { onlyInCounted } from "./combinators.js"
import { covers } from "./claims.js"
import type { Discipline } from "./disciplines.js"

interface FileText {
  readonly path: string
  readonly text: string
}

/** Only a rule that reads the old text can tell a created file from a modified one. */
const readsOldText = ({ reads }: Discipline): boolean => reads.has("pre") || reads.has("state")

/** Whether the rule only compares counts of items in the old and the new text, as `forbid-text` does. */
export const countsItems = ({ body, exemption, pipelines, scope, supply }: Discipline): boolean =>
  exemption === undefined &&
  (scope === undefined || scope.source === "target.path") &&
  supply.get("pre") === "empty" &&
  body.relate.every(({ op }) => op === "empty") &&
  [...pipelines.values()].every((each) =>
    each.operands ? each.combine === onlyInCounted : each.hasSteps && ["pre", "post"].includes(each.source)
  )

/** Whether recognising a moved file could change a verdict under these rules. */
export const mindsMoves = (rules: ReadonlyArray<Discipline>): boolean =>
  rules.some((rule) => rule.blocks && readsOldText(rule) && countsItems(rule))

const linesOf = (text: string): Set<string> => new Set(text.split("\n").filter((line) => line.trim() !== ""))

interface Gone<File> {
  readonly file: File
  readonly lines: ReadonlySet<string>
}

const likeness = (a: ReadonlySet<string>, b: ReadonlySet<string>): number =>
  [...a].filter((line) => b.has(line)).length / Math.max(a.size, b.size)

/** As in git, a file that keeps half of its lines is still the same file. */
const leastLikeness = 0.5

// A created file is compared only with the deleted files that share its rarest lines, so a large move stays fast.
const mostCompared = 16

const candidatesAmong = <A>(holders: ReadonlyArray<ReadonlySet<A>>): Set<A> => {
  const found = new Set<A>()
  for (const files of [...holders].sort((a, b) => a.size - b.size)) {
    for (const file of files) if (found.add(file).size === mostCompared) return found
  }
  return found
}

/**
 * Maps each created file that was moved to the deleted file that it came from. The caller should show the judge the
 * created file as an edit of the deleted file's text, and should still show the deletion.
 *
 * Leave ignored files out of `deleted`. An ignored file may hold a secret, and moving it to another name would add that
 * secret to the repository.
 */
export const pairMoves = <File extends FileText>(
  allRules: ReadonlyArray<Discipline>,
  created: ReadonlyArray<File>,
  deleted: ReadonlyArray<File>
): Map<File, File> => {
  const rules = allRules.filter(readsOldText)
  const isCounted = ({ path }: File): boolean => rules.some((rule) => rule.blocks && covers(rule, path))
  const holders = new Map<string, Set<Gone<File>>>()
  for (const file of deleted.filter(isCounted)) {
    const gone = { file, lines: linesOf(file.text) }
    for (const line of gone.lines) holders.set(line, (holders.get(line) ?? new Set<Gone<File>>()).add(gone))
  }

  const moves = new Map<File, File>()
  // Exact copies are paired first. Otherwise a file that is merely similar could take the source of an exact copy.
  for (const least of holders.size > 0 ? [1, leastLikeness] : []) {
    for (const file of created.filter(isCounted)) {
      const applying = rules.filter((rule) => covers(rule, file.path))
      if (moves.has(file) || !applying.every(countsItems)) continue
      const lines = linesOf(file.text)
      const [best] = [...candidatesAmong([...lines].flatMap((line) => holders.get(line) ?? []))]
        // Text that comes from outside a rule's scope is new to that rule.
        .filter((gone) => applying.every((rule) => covers(rule, gone.file.path)))
        .map((gone) => ({ gone, score: likeness(lines, gone.lines) }))
        .sort((a, b) => b.score - a.score)
      if (best === undefined || best.score < least) continue
      // A deleted file can be the source of only one created file. The text of a second copy counts as added.
      for (const line of best.gone.lines) holders.get(line)!.delete(best.gone)
      moves.set(file, best.gone.file)
    }
  }
  return moves
}
