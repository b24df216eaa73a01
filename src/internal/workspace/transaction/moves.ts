// Finds the new files that were only moved, so that a rule against new text does not count what they already held.
import { posix } from "node:path"
import { onlyInCounted } from "../../engine/rules/combinators.js"
import type { Discipline } from "../../engine/rules/disciplines.js"
import { isPauseDue, pause } from "./disk.js"
import type { Edit } from "./edit.js"
import type { Open } from "./journal.js"
import { askGit, repositoryAround } from "./repositories.js"
import { loadedConfig } from "./rules.js"

const covers = ({ scope }: Discipline, path: string): boolean => scope?.source !== "target.path" || scope.admits(path)

/** Only such a rule can tell a new file from a modified one. */
const readsOldText = ({ reads }: Discipline): boolean => reads.has("pre") || reads.has("state")

/** It counts items in the old and the new text, as `forbid-text` does, and asks nothing else about the file. */
const countsItems = ({ body, exemption, pipelines, scope, supply }: Discipline): boolean =>
  exemption === undefined &&
  (scope === undefined || scope.source === "target.path") &&
  supply.get("pre") === "empty" &&
  body.relate.every(({ op }) => op === "empty") &&
  [...pipelines.values()].every((each) =>
    each.operands ? each.combine === onlyInCounted : each.hasSteps && ["pre", "post"].includes(each.source)
  )

const linesOf = (text: string): Set<string> => new Set(text.split("\n").filter((line) => line.trim() !== ""))

interface Gone {
  readonly edit: Edit
  readonly lines: ReadonlySet<string>
}

const likeness = (a: ReadonlySet<string>, b: ReadonlySet<string>): number =>
  [...a].filter((line) => b.has(line)).length / Math.max(a.size, b.size)

/** As in git, a file that keeps half of its lines is still the same file. */
const leastLikeness = 0.5

// Only the files that share its rarest lines are compared with a new one, so that a large move stays fast.
const mostCompared = 16

const candidatesAmong = (holders: ReadonlyArray<ReadonlySet<Gone>>): Set<Gone> => {
  const found = new Set<Gone>()
  for (const files of [...holders].sort((a, b) => a.size - b.size)) {
    for (const file of files) if (found.add(file).size === mostCompared) return found
  }
  return found
}

/** An ignored file may hold a secret, which would be new to the repository under any other name. */
const withoutIgnored = async (root: string, edits: ReadonlyArray<Edit>): Promise<ReadonlyArray<Edit>> => {
  const repository = repositoryAround(root)
  if (repository === undefined) return edits
  const nameOf = ({ path }: Edit): string => `./${posix.relative(repository.top, `${root}/${path}`)}`
  const names = edits.map((edit) => `${nameOf(edit)}\0`).join("")
  try {
    const answer = await askGit(repository, ["check-ignore", "--no-index", "--stdin", "-z"], names)
    const ignored = new Set(answer.toString().split("\0"))
    return edits.filter((edit) => !ignored.has(nameOf(edit)))
  } catch {
    // Git refuses a path that now leads through a link. With no move found, the judgment is only stricter.
    return []
  }
}

const paired = async (root: string, rules: ReadonlyArray<Discipline>, edits: Array<Edit>): Promise<Array<Edit>> => {
  const counted = (kind: Edit["kind"]): Array<Edit> =>
    edits.filter((edit) => edit.kind === kind && rules.some((rule) => rule.blocks && covers(rule, edit.path)))
  const [created, deleted] = [counted("create"), counted("delete")]
  if (created.length === 0 || deleted.length === 0) return edits

  const holders = new Map<string, Set<Gone>>()
  for (const edit of await withoutIgnored(root, deleted)) {
    if (isPauseDue()) await pause()
    const gone = { edit, lines: linesOf(edit.pre ?? "") }
    for (const line of gone.lines) holders.set(line, (holders.get(line) ?? new Set<Gone>()).add(gone))
  }

  const moves = new Map<Edit, Edit>()
  // Exact copies choose first, or a file that is only alike could take their source.
  for (const least of [1, leastLikeness]) {
    for (const edit of created) {
      if (isPauseDue()) await pause()
      const applying = rules.filter((rule) => covers(rule, edit.path))
      if (moves.has(edit) || !applying.every(countsItems)) continue
      const lines = linesOf(edit.post ?? "")
      const [best] = [...candidatesAmong([...lines].flatMap((line) => holders.get(line) ?? []))]
        // Text that comes from outside a rule's scope is new to that rule.
        .filter((gone) => applying.every((rule) => covers(rule, gone.edit.path)))
        .map((gone) => ({ gone, score: likeness(lines, gone.lines) }))
        .sort((a, b) => b.score - a.score)
      if (best === undefined || best.score < least) continue
      // A deleted file accounts for one new file. A second copy adds its text.
      for (const line of best.gone.lines) holders.get(line)!.delete(best.gone)
      moves.set(edit, { ...edit, movedText: best.gone.edit.pre })
    }
  }
  return edits.map((edit) => moves.get(edit) ?? edit)
}

/** Moves are sought within this much text at a time, so that a large change need not fit in memory. */
const charactersHeld = 32 * 1024 * 1024

/** The same edits in the same order, where a new file that was moved there has its `movedText`. */
export async function* withMoves(open: Open, edits: AsyncIterable<Edit>): AsyncGenerator<Edit> {
  const config = loadedConfig(open.rules)
  const rules = [...(config?.disciplines ?? []), ...(config?.sessionDisciplines ?? [])].filter(readsOldText)
  if (!rules.some((rule) => rule.blocks && countsItems(rule))) return yield* edits
  let [held, characters]: [Array<Edit>, number] = [[], 0]
  for await (const edit of edits) {
    held.push(edit)
    characters += (edit.pre?.length ?? 0) + (edit.post?.length ?? 0)
    if (characters < charactersHeld) continue
    yield* await paired(open.plan.root, rules, held)
    held = []
    characters = 0
  }
  yield* await paired(open.plan.root, rules, held)
}
