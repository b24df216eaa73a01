// Takes an action's change out from under a write that was made on top of it.
import { keptLines, linesWithEnds } from "./patch.js"

/** For each line of `base`, whether `other` has it too, and the lines of its own that `other` has before it. */
const alignedWith = async (base: ReadonlyArray<string>, other: ReadonlyArray<string>) => {
  const shared = new Set<number>()
  const ownBefore = new Map<number, ReadonlyArray<string>>()
  let next = 0
  for (const [inBase, inOther] of [...(await keptLines(base, other)), [base.length, other.length] as const]) {
    shared.add(inBase)
    ownBefore.set(inBase, other.slice(next, inOther))
    next = inOther + 1
  }
  return { shared, ownBefore }
}

/**
 * Makes the change from `pre` to `post` on `earlier`, the text before the action. Gives `undefined` if the write
 * changed, moved or copied a line that the action had added, since the two cannot then be told apart.
 */
export const madeOn = async (earlier: string, pre: string, post: string): Promise<string | undefined> => {
  const [base, earlierLines] = [linesWithEnds(pre), linesWithEnds(earlier)]
  const undone = await alignedWith(base, earlierLines)
  const written = await alignedWith(base, linesWithEnds(post))
  if (base.some((_, index) => !undone.shared.has(index) && !written.shared.has(index))) return undefined

  const known = new Set(earlierLines)
  const added = new Set(base.filter((line) => !known.has(line) && line.trim() !== ""))
  if ([...written.ownBefore.values()].flat().some((line) => added.has(line))) return undefined

  const lines = [...base, ""].flatMap((line, index) => [
    ...(undone.ownBefore.get(index) ?? []),
    ...(written.ownBefore.get(index) ?? []),
    ...(undone.shared.has(index) && written.shared.has(index) && line !== "" ? [line] : [])
  ])
  return lines.map((line, index) => (line.endsWith("\n") || index === lines.length - 1 ? line : `${line}\n`)).join("")
}
