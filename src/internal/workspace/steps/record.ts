// Writes a step into the history and the ledger.
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type { Finding, Unjudged, Verdict } from "../../../Verdict.js"
import type { Projects } from "../../engine/adapter/projects.js"
import { secretsIn } from "../../engine/secrets/secrets.js"
import { onStore } from "../service/attempt.js"
import type { Content } from "../snapshot/compare.js"
import { isLeaf, isSameVersion } from "../snapshot/tree.js"
import {
  type Changes,
  type FileChange,
  type GitChange,
  type StepRecord,
  storeVersion,
  type Version
} from "../store/format.js"
import { appendRecord, packForStep } from "../store/history.js"
import { appendToLedger, noFile, openLedger } from "../store/ledger.js"
import { type Pack, shortHash } from "../store/pack.js"
import { type Planned, shortId } from "./plan.js"
import { maskCommand, projectAt, sharedProjects } from "./secrets.js"

export const noChanges: Changes = { files: [], git: [] }

const findingsKept = 100

const longestText = 16_384

/** What the history keeps of a verdict. A refusal that no finding explains keeps its reason. */
const verdictFields = (
  verdict: Verdict,
  ofText: ReadonlyArray<Finding>
): Pick<StepRecord, "verdict" | "findings" | "reason"> => {
  const findings = verdict._tag === "Unjudged" ? [] : verdict.findings.slice(0, findingsKept)
  const isExplained = verdict._tag === "Upheld" || findings.some(({ level }) => level === "block")
  return {
    verdict: verdict._tag,
    findings: [...findings, ...ofText],
    reason: isExplained ? undefined : verdict.reason.slice(0, longestText)
  }
}

const recordAt = (
  now: number,
  projects: Projects,
  { plan, home }: Planned,
  kind: StepRecord["kind"],
  verdict: Verdict
): StepRecord => {
  const secrets = () => secretsIn(projectAt(projects, plan.root))
  const { tool, command, conversation, within, textFindings = [] } = plan
  const said = verdictFields(verdict, textFindings)
  const hasWords = said.findings.length > 0 || said.reason !== undefined
  return {
    version: storeVersion,
    id: shortId(plan),
    time: new Date(now).toISOString(),
    kind,
    tool,
    command: command && maskCommand(secrets(), command).slice(0, longestText),
    conversation,
    within,
    ...(hasWords ? secrets().forRecords().maskJson(said) : said),
    isCleared: false,
    pack: packForStep(home, plan.maxStoreBytes, now),
    made: noChanges,
    undone: noChanges
  }
}

/** The record of a step that has changed nothing so far. */
export const newRecord = (
  planned: Planned,
  kind: StepRecord["kind"],
  verdict: Verdict
): Effect.Effect<StepRecord, Unjudged> =>
  Effect.flatMap(sharedProjects, (projects) =>
    Effect.flatMap(Clock.currentTimeMillis, (now) => onStore(() => recordAt(now, projects, planned, kind, verdict)))
  )

/** The returned function saves a version's bytes, each once, until `maxBytes` are used. */
export const saverTo = (pack: Pack, maxBytes: number): ((content: Content | undefined) => Version | undefined) => {
  const offsets = new Map<string, number>()
  let room = maxBytes
  return (content) => {
    if (content === undefined) return undefined
    const { kind, mode } = content
    const bytes = offsets.has(content.content) || content.size > room ? undefined : content.bytes()
    // A file on disk may have changed again since it was hashed.
    const [size, hash] = bytes === undefined ? [content.size, content.content] : [bytes.length, shortHash(bytes)]
    if (bytes !== undefined) {
      offsets.set(hash, pack.append(bytes))
      room -= size
    }
    return { kind, mode, size, content: hash, offset: kind === "file" ? (offsets.get(hash) ?? -1) : -1 }
  }
}

export const keyOfFile = ({ area, path }: Pick<FileChange, "area" | "path">): string =>
  area === undefined || area.role === "root" ? path : `\0${area.folder}/${path}`

const keyOfGit = ({ place, kind, name }: GitChange): string => `${place.gitFolder} ${kind} ${name}`

const chained = <Change extends { readonly to?: unknown }>(
  changes: ReadonlyArray<Change>,
  keyOf: (change: Change) => string
) => {
  const byKey = new Map<string, Change>()
  for (const change of changes) byKey.set(keyOf(change), { ...(byKey.get(keyOf(change)) ?? change), to: change.to })
  return [...byKey.values()]
}

/** The sum of changes that were made one after another. */
export const together = (...parts: ReadonlyArray<Changes>): Changes => ({
  files: chained(
    parts.flatMap(({ files }) => files),
    keyOfFile
  ).filter(({ from, to }) => !isSameVersion(from, to)),
  git: chained(
    parts.flatMap(({ git }) => git),
    keyOfGit
  ).filter(({ from, to }) => from !== to)
})

/** What a step has left behind, after whatever was undone of it. */
export const keptOf = ({ made, undone }: StepRecord): Changes =>
  undone.files.length + undone.git.length === 0 ? made : together(made, undone)

const hashOf = (version: Version | undefined): string => (isLeaf(version) ? version!.content || "?" : noFile)

/** Ends a step's record. What it changed in the root now counts as the agent's work. */
export const commitRecord = (home: string, record: StepRecord, refusedCommits: ReadonlyArray<string> = []): void => {
  appendRecord(home, record)
  const files = record.kind === "unattended" ? [] : keptOf(record).files.filter(({ area }) => !area)
  const rowsOf = (some: ReadonlyArray<FileChange>): Array<Array<string>> =>
    some.map(({ path, from, to }) => [path, hashOf(from), hashOf(to)]).filter(([, from, to]) => from !== to)
  const ledger = openLedger(home)
  const brought = rowsOf(files.filter(({ isBrought, path }) => isBrought && ledger.hasSeen(path)))
  const changes = rowsOf(files.filter(({ isBrought }) => !isBrought))
  appendToLedger(home, { changes, ...(brought.length > 0 && { brought }), refusedCommits })
}

/** Records a step that was refused before it ran, or that ran with no checkpoint. */
export const recordWithoutChanges = (
  planned: Planned,
  kind: StepRecord["kind"],
  verdict: Verdict,
  fields: Partial<StepRecord> = {}
): Effect.Effect<void, Unjudged> =>
  Effect.flatMap(newRecord(planned, kind, verdict), (record) =>
    onStore(() => appendRecord(planned.home, { ...record, ...fields }))
  )
