// A command line gives no evidence of what it writes, so the rules that its writes escape are recorded.
import type { Discipline } from "../rules/disciplines.js"
import type { Line } from "../shell/lexer.js"
import { isUnjudgeable } from "../shell/writes.js"
import { addFindings, addRow, type Tally } from "./tally.js"
import { unjudgedWrite } from "./unjudgedWrite.js"

const changeSources = ["target.path", "pre", "post", "state", "changes"]

/** A rule about who acts, or about the history alone, judges the command itself and so misses nothing. */
const wouldRead = ({ reads, boundPaths }: Discipline, path: string): boolean =>
  changeSources.some((name) => reads.has(name)) || boundPaths.includes(path)

export const recordShellGaps = (
  tally: Tally,
  lines: ReadonlyArray<Line>,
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
