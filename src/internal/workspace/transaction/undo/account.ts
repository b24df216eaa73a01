// The end of a refusal: what went back, what stayed, and what could not be undone.
import { noBaseNote } from "../../authorship/ownFiles.js"
import { fromLatin1 } from "../../git/run.js"
import { labelOf } from "../../snapshot/compare.js"
import { isAtOrBelow, readablePath } from "../../snapshot/paths.js"
import { changesText, discardedNote, partsOfUndo, someOf, undoneText } from "../../steps/account.js"
import { keptOf } from "../../steps/record.js"
import { isInUse } from "../../steps/takeBack.js"
import { isAbandoned, listOpen } from "../../store/openSteps.js"
import type { Review } from "../review/review.js"
import type { Step } from "../step.js"
import { refusedEdits } from "./plan.js"
import type { Undone } from "./undo.js"

export const recoverAdvice = "Run `pdks-effect recover` to see it, then `pdks-effect recover --undo` or `--keep`."

const beyondUndo = ({ observed, attributed }: Review): Array<string> => {
  const pushed = attributed?.repositories.flatMap(({ authored }) => authored.pushed) ?? []
  const lost = observed?.lost.filter(({ movedTo }) => movedTo === undefined).map(labelOf) ?? []
  return [
    ...pushed.map((ref) => `the push to ${fromLatin1(ref).replace("refs/remotes/", "")}`),
    ...lost.map((label) => `the deletion of ${label}, which was not saved`),
    ...(observed?.rebuilt ?? []).map((path) => `what was installed or built in ${readablePath(path)}`)
  ]
}

const hasCompany = ({ home, plan }: Step): boolean =>
  listOpen(home).some(
    (file) => file.kind === "command" && file.id !== plan.id && !plan.within.includes(file.id) && !isAbandoned(file)
  )

export const accountOf = (step: Step, reviewed: Review, undone: Undone, sparesCommits: boolean): string => {
  const { record, movedBack, remarks, failures } = undone
  const refused = refusedEdits(reviewed)
  const strict = reviewed.attributed?.strict.filter((path) => refused.some((edit) => edit.path === path)) ?? []
  const spared = new Set(refused.flatMap(({ commit }) => (sparesCommits && commit ? commit.slice(0, 12) : [])))
  const { files, git } = keptOf(record)
  const isMovedBack = (path: string): boolean =>
    movedBack.some((move) => [move.path, move.movedTo!].some((end) => isAtOrBelow(path, end)))
  const kept = changesText({ files: files.filter((change) => !isInUse(change) && !isMovedBack(change.path)), git })
  const keptPaths = new Set(files.map(({ path }) => path))
  const discarded = reviewed.attributed?.discarded.filter(({ path }) => keptPaths.has(path)) ?? []
  const onDisk = new Set(reviewed.observed?.differences.map(({ path }) => path))
  const staged = refused.filter(({ source, commit }) => source === "index" || commit !== undefined)
  const onlyInGit = [...new Set(staged.filter(({ origin }) => !onDisk.has(origin)).map(({ path }) => path))]
  const beyond = beyondUndo(reviewed)
  const rewritten = undoneText(partsOfUndo(record.undone))
  const clauses = [rewritten, movedBack.length > 0 && `moved back ${someOf(movedBack.map(labelOf))}`].filter(Boolean)
  const sentences = [
    strict.length > 0 && noBaseNote(strict, step.plan.base),
    onlyInGit.length > 0 &&
      `This step did not change ${someOf(onlyInGit)} on disk. If a person has, leave that change as it is, and out of your commits.`,
    hasCompany(step) && "Another command was running at the same time, and may be the one that made this change.",
    kept !== "" && failures.length === 0 && `Left in place: ${kept}.`,
    discarded.length > 0 && failures.length === 0 && discardedNote(discarded, record.id),
    spared.size > 0 &&
      `These commits break a rule, and stay because a person may have made them: ${someOf([...spared])}.`,
    beyond.length > 0 && `Cannot be undone: ${someOf(beyond)}.`,
    reviewed.attributed?.repositories.some(({ authored }) => authored.pushed.length > 0) &&
      "Tell the user about the push, since the remote may now hold the refused change.",
    remarks.length > 0 && `Not undone exactly: ${someOf(remarks)}.`,
    failures.length > 0 && `Not undone: ${someOf(failures)}. The step stays pending. ${recoverAdvice}`,
    rewritten !== "" && `A person can bring back what was undone with \`pdks-effect recover --restore ${record.id}\`.`,
    clauses.length > 0 ? `Undone: ${clauses.join("; ")}.` : "Nothing was undone."
  ]
  return sentences.filter(Boolean).join("\n")
}
