// Reads the history for people: its steps, the diff of one, and what each rule has done.
import * as Effect from "effect/Effect"
import { isUnjudged, type Unjudged } from "../../../Verdict.js"
import { Fault } from "../../core/fault.js"
import { judgedText, isBinary } from "../../core/text.js"
import type { Masker } from "../../engine/secrets/masker.js"
import type { Secrets } from "../../engine/secrets/secrets.js"
import { invalidInput } from "../../verbs/failures.js"
import { onStore } from "../service/attempt.js"
import type { Content } from "../snapshot/compare.js"
import { rulesOf } from "../snapshot/coverage.js"
import { joined, readablePath } from "../snapshot/paths.js"
import { labelOfGit, shownFiles } from "../steps/account.js"
import type { Planned } from "../steps/plan.js"
import { keptOf, keyOfFile } from "../steps/record.js"
import { recordedContent } from "../steps/restore.js"
import { currentConfig } from "../steps/rules.js"
import { sharedProjects } from "../steps/secrets.js"
import type { FileChange, StepRecord } from "../store/format.js"
import { recordsNewestFirst } from "../store/history.js"
import { patchHeader, patchHunks } from "../transaction/review/patch.js"
import type { RuleCount, Step } from "./models.js"

const pathOf = ({ area, path }: FileChange): string => readablePath(joined(area?.shownAs ?? "", path))

const kindOfChange = ({ from, to }: FileChange) =>
  from === undefined ? "create" : to === undefined ? "delete" : "modify"

/** The record was masked when it was written, and is masked again for the secrets that have come since. */
export const stepOf = (record: StepRecord, { maskJson }: Masker): Step => {
  const { id, time, tool, command, target, verdict, isApproved = false, findings, reason, made } = record
  const approved = isApproved || (verdict === "Upheld" && findings.some(({ level }) => level === "block"))
  const kept = new Set(keptOf(record).files.map(keyOfFile))
  const changes = shownFiles(made.files).map((change) => {
    return { path: pathOf(change), kind: kindOfChange(change), undone: !kept.has(keyOfFile(change)) } as const
  })
  const git = [...new Set(made.git.map(labelOfGit))]
  return { id, time, tool, ...maskJson({ command, target, verdict, approved, findings, reason }), changes, git }
}

/** The newest records that `isWanted` accepts. A damaged one is reported, and hides no other. */
export const findRecords = (
  home: string,
  isWanted: (record: StepRecord) => boolean,
  limit: number = Infinity
): Effect.Effect<Array<StepRecord>, Unjudged> =>
  Effect.gen(function* () {
    const [found, damage] = [[] as Array<StepRecord>, new Set<string>()]
    yield* onStore(() => {
      for (const record of recordsNewestFirst(home)) {
        if (isUnjudged(record)) damage.add(record.reason)
        else if (isWanted(record) && found.push(record) >= limit) return
      }
    })
    for (const reason of damage) yield* Effect.logWarning(`a step is left out: ${reason}`)
    return found
  })

export const recordWithId = (home: string, id: string): Effect.Effect<StepRecord, Unjudged> =>
  Effect.flatMap(
    findRecords(home, (record) => id !== "" && record.id.startsWith(id), 2),
    ([record, other]) => {
      if (record === undefined) {
        return Effect.fail(invalidInput(`the history has no step ${id}; if it ran in another worktree, ask there`))
      }
      return other === undefined
        ? Effect.succeed(record)
        : Effect.fail(invalidInput(`more than one step begins with ${id}`))
    }
  )

const textOf = (content: Content | undefined): string | undefined => {
  if (content?.kind !== "file") return readablePath(content?.content ?? "")
  const bytes = content.bytes()
  return bytes === undefined || isBinary(bytes) ? undefined : judgedText(bytes)
}

const linesAround = 3

/** A secret that this step changed or deleted is on no disk any more, so its values are taken from the step. */
export const diffOf = (home: string, record: StepRecord, secrets: Secrets): string => {
  const changes = shownFiles(record.made.files).map((file) => {
    const [pre, post] = [file.from, file.to].map((version) => textOf(recordedContent(home, record, version)))
    return { file, kind: kindOfChange(file), path: pathOf(file), pre, post } as const
  })
  const parts = changes.map(({ file, ...change }) => {
    const header = patchHeader(change)
    if (secrets.isSecretFile(change.path)) return `${header}(this file holds secrets, so its text is not shown)\n`
    if (change.pre === undefined || change.post === undefined)
      return `${header}(this file is binary, or its text was not saved)\n`
    const [from, to] = [file.from, file.to].map((version) => version?.mode.toString(8))
    const mode = from && to && from !== to ? `(its mode went from ${from} to ${to})\n` : ""
    return header + mode + patchHunks(change, linesAround)
  })
  return secrets.forRecords(changes).mask(parts.join(""))
}

/** The rules that have done most come first, and then today's other rules. */
export const countRules = ({ home, plan }: Planned): Effect.Effect<Array<RuleCount>, Unjudged> =>
  Effect.gen(function* () {
    const [config, { rules: own }] = [yield* currentConfig(plan), (yield* sharedProjects)(plan.root).config()]
    if (config instanceof Fault) return yield* Effect.fail(invalidInput(config.message))
    if (own instanceof Fault) return yield* Effect.fail(invalidInput(own.message))
    const counts = new Map([...rulesOf(config), ...own].map(({ id: rule }) => [rule, { rule, refused: 0, advised: 0 }]))
    for (const { findings } of yield* findRecords(home, (record) => record.findings.length > 0)) {
      for (const rule of new Set(findings.map((finding) => finding.rule))) {
        const count = counts.get(rule) ?? { rule, refused: 0, advised: 0 }
        count[findings.some((finding) => finding.rule === rule && finding.level === "block") ? "refused" : "advised"]++
        counts.set(rule, count)
      }
    }
    return [...counts.values()].sort((a, b) => b.refused - a.refused || b.advised - a.advised)
  })
