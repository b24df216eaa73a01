import type { CheckOutcome, Finding } from "../../core/outcome.js"
import type { CheckSettings } from "../../core/request.js"
import { isObject, isString } from "../../core/values.js"
import type { Config } from "../config/config.js"
import { readBoundFiles } from "../rules/boundFiles.js"
import type { Discipline } from "../rules/disciplines.js"
import { evaluate, type Evaluation } from "../rules/evaluate.js"
import { breakDetail, breakFindings, breakReason } from "../rules/report.js"
import { type World, type WorldOf, worldsOf } from "../rules/world.js"
import { spend } from "../runtime/deadline.js"
import { escapeName } from "../runtime/escapes.js"
import { relativise } from "../runtime/paths.js"
import type { Run } from "../runtime/run.js"
import { lex } from "../shell/lexer.js"
import type { BuiltInBreak } from "../shell/mentions.js"
import { writtenPaths } from "../shell/writes.js"
import { commandLines, type Proposal, type ProposedCall } from "./input.js"
import { judgeMutation, judgeShell } from "./protection.js"
import { recordShellGaps } from "./shellGaps.js"
import { addFindings, addMessage, addRow, listedFindings, newTally, type Tally } from "./tally.js"
import type { TelemetryEvent, Row } from "./telemetry.js"
import { makeTranscriptJudge } from "./transcript.js"
import { findUnshownTexts, secondReading } from "./unshown.js"
import { makeValve } from "./valve.js"

export interface Judged {
  readonly outcome: CheckOutcome
  readonly rows: ReadonlyArray<Row>
}

/** A break that is let through, by a witness or otherwise, is listed as advice. */
const levelOf = (event: TelemetryEvent): Finding["level"] => (event === "blocked" ? "block" : "advise")

/** Applies every built-in rule and every discipline to every call, even after one has blocked. Writes no file. */
export const judgeCalls = (input: Proposal, config: Config, { enforce, attended }: CheckSettings, run: Run): Judged => {
  const unattended = !attended
  const { root } = run
  const { tools, session } = input
  const now = run.now()
  const seesChangeSet = input.surface === "change-set"
  const disciplines = seesChangeSet ? config.disciplines : config.disciplines.concat(config.sessionDisciplines)
  const valve = session && !unattended ? makeValve(config, session.userMessages, now) : undefined
  const files = readBoundFiles(disciplines, run, input.files)
  const unshownTexts = findUnshownTexts(input.toolCalls, disciplines, run)
  const judgeTranscript = makeTranscriptJudge(session?.evidencePath, run)
  const observation = { seesChangeSet, unattended }
  const blocking: TelemetryEvent = valve?.isOpen ? "witnessed" : "blocked"

  /** Only the first break gets a telemetry row and a message, as in pdks. Every break gets a finding. */
  const recordBreaks = (tally: Tally, rule: string, breaks: ReadonlyArray<BuiltInBreak> = []): void => {
    if (breaks.length === 0) return
    const event = enforce === "block" ? blocking : "advised"
    const level = levelOf(event)
    addRow(tally, [event, rule, breaks[0]!.subject])
    addMessage(tally, escapeName(breaks[0]!.reason))
    const findings = breaks.map(({ subject, reason, path = subject }): Finding => {
      return { rule, level, message: escapeName(reason), ...(path !== "-" && { path: relativise(root, path) ?? path }) }
    })
    addFindings(tally, level, findings)
  }

  const recordJudgment = (tally: Tally, discipline: Discipline, world: World, judgment: Evaluation): void => {
    const { id } = discipline
    const { subject } = world
    if (judgment.result === "broken") {
      const blocks = enforce === "block" && discipline.blocks
      const event = !blocks ? "advised" : judgment.isExempt() ? "witnessed" : blocking
      addRow(tally, [event, id, subject, breakDetail(judgment.broken)])
      addMessage(tally, breakReason(discipline, subject, judgment.broken))
      addFindings(tally, levelOf(event), breakFindings(discipline, world, levelOf(event), judgment.pinpointed))
    } else if (judgment.result === "cannot-judge") {
      const [level, message] = [levelOf(blocking), `cannot judge: ${judgment.cause}`]
      addRow(tally, [blocking, id, subject])
      addMessage(tally, escapeName(`discipline '${id}' cannot judge ${subject}: ${judgment.cause}`))
      const place = world.hasFile && { path: subject }
      addFindings(tally, level, [{ rule: id, level, message, cannotJudge: true, ...place }])
    } else if (judgment.result === "passed") addRow(tally, ["passed", id, subject])
    else addRow(tally, ["skipped", id, subject, judgment.result])
  }

  const judgeDisciplines = (tally: Tally, call: ProposedCall, world: World | undefined, worldOf: WorldOf): void => {
    const reread = call.unshown && secondReading(call.unshown, unshownTexts.get(call.unshown))
    for (const discipline of disciplines) {
      const judgment = world && evaluate(discipline, world, observation)
      const isSettled = judgment?.result === "cannot-judge" || judgment?.result === "broken"
      const change = isSettled ? undefined : reread?.(discipline)
      const fuller = change && worldOf({ ...call, fileChange: change }, undefined, "second")
      const stricter = fuller && evaluate(discipline, fuller, observation)
      if (fuller && stricter?.result === "broken") recordJudgment(tally, discipline, fuller, stricter)
      else if (world && judgment) recordJudgment(tally, discipline, world, judgment)
    }
  }

  const judgeCall = (tally: Tally, call: ProposedCall, worldOf: WorldOf): void => {
    const rowsBefore = tally.rows.length
    const mutates = tools.mutating.includes(call.name)
    const commands = commandLines(call, tools)
    const lines = commands?.map(lex)
    if (mutates) recordBreaks(tally, "self-mod", judgeMutation(call, config.entriesAt, root))
    if (lines) recordBreaks(tally, "shell-mod", judgeShell(call, lines, config.entriesAt))
    recordBreaks(tally, "transcript-mod", judgeTranscript?.(call, lines, mutates))
    if (disciplines.length > 0) judgeDisciplines(tally, call, worldOf(call, commands), worldOf)
    if (lines) {
      const written = new Set(lines.flatMap((line) => writtenPaths(line, root, call.cwd)))
      recordShellGaps(tally, lines, [...written], disciplines)
    }
    if (tally.rows.length > rowsBefore) return
    const subject = isObject(call.args) && isString(call.args.file_path) ? call.args.file_path : "-"
    addRow(tally, ["passed", "covenant-check", subject])
  }

  const tally = run.deadline.metered(() => {
    const fresh = newTally()
    const worldOf = worldsOf(input, { root, now, unattended, files })
    spend(5000 * input.toolCalls.length)
    for (const call of input.toolCalls) judgeCall(fresh, call, worldOf)
    return fresh
  })

  const { rows } = tally
  const isBlocked = rows.some(([event]) => event === "blocked")
  const advised = rows.filter(([event]) => event === "advised").length
  if (isBlocked && valve && session?.userMessages.length) addMessage(tally, valve.hint())
  if (advised > 0) {
    const ending = isBlocked ? "blocked by another verdict" : "not blocked"
    addMessage(tally, `covenant advisory: ${advised} verdict(s) recorded as advised, ${ending}`)
  }
  const [text, findings] = [tally.messages.join(""), listedFindings(tally)]
  return {
    rows,
    outcome: isBlocked ? { _tag: "Blocked", reason: text, findings } : { _tag: "Upheld", advisories: text, findings }
  }
}
