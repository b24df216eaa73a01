import type { Run } from "../runtime/run.js"
import { isObject, isString } from "../../core/values.js"
import type { CheckSettings, ToolCall } from "../../core/request.js"
import type { Config } from "../config/config.js"
import type { Discipline } from "../rules/disciplines.js"
import { evaluate } from "../rules/evaluate.js"
import { breakDetail, breakReason } from "../rules/report.js"
import { readBoundFiles, type World, worldsOf } from "../rules/world.js"
import { commandLines, type Proposal } from "./input.js"
import { judgeMutation, judgeShell } from "./protection.js"
import { lex, type Line } from "../shell/lexer.js"
import type { Break } from "../shell/mentions.js"
import { isUnjudgeable, writtenPaths } from "../shell/writes.js"
import type { Event, Row } from "./telemetry.js"
import { makeTranscriptJudge } from "./transcript.js"
import { makeValve } from "./valve.js"

interface Judged {
  readonly rows: ReadonlyArray<Row>
  readonly messages: ReadonlyArray<string>
  readonly isBlocked: boolean
}

/** A command line gives no file evidence, so the rules that its writes escape are recorded. */
const shellGaps = (
  lines: ReadonlyArray<Line>,
  paths: ReadonlyArray<string>,
  disciplines: ReadonlyArray<Discipline>
) => {
  const rows = disciplines.flatMap(({ id, scope }): Array<Row> => {
    if (scope?.source === "command") return []
    const path = scope?.source === "target.path" ? paths.find(scope.admits) : paths[0]
    return path === undefined ? [] : [["skipped", id, path, "no-observation"]]
  })
  if (lines.some(isUnjudgeable)) rows.push(["skipped", "shell-unjudgeable", "-", "no-observation"])
  return rows
}

/** Offers every call to every judge. Nothing short-circuits, and nothing is written. */
export const judgeCalls = (input: Proposal, config: Config, { enforce, attended }: CheckSettings, run: Run): Judged => {
  const unattended = !attended
  const { root } = run
  const { tools, session } = input
  const now = run.now()
  const seesChangeSet = input.surface === "change-set"
  const disciplines = seesChangeSet ? config.disciplines : config.disciplines.concat(config.sessionDisciplines)
  const valve = session && !unattended ? makeValve(config, session.userMessages, now) : undefined
  const worldOf = worldsOf(input, { root, now, unattended, files: readBoundFiles(disciplines, root) })
  const judgeTranscript = makeTranscriptJudge(session?.evidencePath, run)
  const observation = { seesChangeSet, unattended }
  const blocking: Event = valve?.isOpen ? "witnessed" : "blocked"
  const rows: Array<Row> = []
  const messages: Array<string> = []

  const recordBreak = (label: string, found: Break | undefined): void => {
    if (found === undefined) return
    rows.push([enforce === "block" ? blocking : "advised", label, found.subject])
    messages.push(found.reason)
  }

  const judgeDiscipline = (discipline: Discipline, world: World): void => {
    const judgment = evaluate(discipline, world, observation)
    if (judgment === undefined) return
    const { id } = discipline
    const { subject } = world
    if (judgment.result === "broken") {
      const blocks = enforce === "block" && discipline.blocks
      const event = !blocks ? "advised" : judgment.isWitnessed() ? "witnessed" : blocking
      rows.push([event, id, subject, breakDetail(judgment.broken)])
      messages.push(breakReason(discipline, subject, judgment.broken))
    } else if (judgment.result === "cannot-judge") {
      rows.push([blocking, id, subject])
      messages.push(`discipline '${id}' cannot judge ${subject}: ${judgment.cause}`)
    } else rows.push(judgment.result === "passed" ? ["passed", id, subject] : ["skipped", id, subject, judgment.result])
  }

  const judgeCall = (call: ToolCall): void => {
    const rowsBefore = rows.length
    const mutates = tools.mutating.includes(call.name)
    const commands = commandLines(call, tools)
    const lines = commands?.map(lex)
    if (mutates) recordBreak("self-mod", judgeMutation(call, config.entries, root))
    if (lines) recordBreak("shell-mod", judgeShell(call, lines, config.entries))
    recordBreak("transcript-mod", judgeTranscript?.(call, lines, mutates))
    const world = disciplines.length > 0 && worldOf(call, commands)
    if (world) for (const discipline of disciplines) judgeDiscipline(discipline, world)
    if (lines) {
      const paths = lines.flatMap((line) => writtenPaths(line, root, call.cwd))
      rows.push(...shellGaps(lines, paths, disciplines))
    }
    if (rows.length > rowsBefore) return
    const subject = isObject(call.args) && isString(call.args.file_path) ? call.args.file_path : "-"
    rows.push(["passed", "covenant-check", subject])
  }

  run.deadline.bound(() => input.toolCalls.forEach(judgeCall))

  const isBlocked = rows.some(([event]) => event === "blocked")
  const advised = rows.filter(([event]) => event === "advised").length
  if (isBlocked && valve && session?.userMessages.length) messages.push(valve.hint())
  if (advised > 0) {
    const ending = isBlocked ? "blocked by another verdict" : "not blocked"
    messages.push(`covenant advisory: ${advised} verdict(s) recorded as advised, ${ending}`)
  }
  return { rows, messages, isBlocked }
}
