// A command line does not show the text that it writes, so rules about files cannot judge it. This file records which
// rules were skipped for that reason.
import type { Discipline } from "../rules/disciplines.js"
import type { LexedLine } from "../shell/lexer.js"
import { isUnjudgeable } from "../shell/writes.js"
import { addFindings, addRow, type Tally } from "./tally.js"
import { unjudgedWrite } from "./unjudgedWrite.js"

const changeSources = ["target.path", "pre", "post", "state", "changes"]

/**
 * Whether the rule would have read the written file. A rule about the actor or about earlier calls judges the command
 * itself, and so misses nothing.
 */
const wouldRead = ({ reads, boundPaths }: Discipline, path: string): boolean =>
  changeSources.some((name) => reads.has(name)) || boundPaths.includes(path)

export const recordShellGaps = (
  tally: Tally,
  lines: ReadonlyArray<LexedLine>,
  written: ReadonlyArray<string>,
  disciplines: ReadonlyArray<Discipline>
): void => {
  for (const discipline of disciplines) {
    const { id, scope, blocks, why } = discipline
    if (scope?.source === "command") continue
    const paths = scope?.source === "target.path" ? written.filter(scope.admits) : written
    if (paths.length === 0) continue
    addRow(tally, ["skipped", id, paths[0]!, "no-observation"])
    const escaping = blocks ? paths.filter((path) => wouldRead(discipline, path)) : []
    addFindings(
      tally,
      "advise",
      escaping.map((path) => unjudgedWrite(id, path, why))
    )
  }
  if (lines.some(isUnjudgeable)) addRow(tally, ["skipped", "shell-unjudgeable", "-", "no-observation"])
}
