// Tells which of a step's new files were only moved. A move lies within one place: the disk, the index or one commit.
import type { Config } from "../../engine/config/config.js"
import { mindsMoves, pairMoves } from "../../engine/rules/moves.js"
import { rulesOf } from "../snapshot/coverage.js"
import type { Edit, Side } from "./edit.js"

/** Moves are sought within this much text, so that a large change need not fit in memory. */
const charactersHeld = 32 * 1024 * 1024

function* textsOf(edits: ReadonlyArray<Edit>, sideOf: (edit: Edit) => Side) {
  let room = charactersHeld
  for (const edit of edits) {
    const text = sideOf(edit).text()
    if ((room -= text.length) < 0) return
    yield { path: edit.path, text, edit }
  }
}

export const withMoves = (config: Config | undefined, edits: ReadonlyArray<Edit>): ReadonlyArray<Edit> => {
  const rules = rulesOf(config)
  if (!mindsMoves(rules)) return edits
  const sources = new Map<Edit, Side | undefined>()
  const deletions = edits.filter(({ before, after, isIgnored }) => before && !after && !isIgnored)
  for (const place of new Set(deletions.map(({ commit, source }) => commit ?? source))) {
    const isHere = ({ commit, source }: Edit): boolean => (commit ?? source) === place
    const created = [
      ...textsOf(
        edits.filter((edit) => isHere(edit) && !edit.before && edit.after),
        ({ after }) => after!
      )
    ]
    const deleted = created.length === 0 ? [] : [...textsOf(deletions.filter(isHere), ({ before }) => before!)]
    for (const [{ edit }, source] of pairMoves(rules, created, deleted)) sources.set(edit, source.edit.before)
  }
  return edits.map((edit) => (sources.has(edit) ? { ...edit, movedFrom: sources.get(edit) } : edit))
}
