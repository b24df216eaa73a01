import { makeJudge } from "../../../src/internal/engine/judge/check.js"
import { noDeadline } from "../../../src/internal/engine/runtime/deadline.js"
import { readCheckArguments, usage } from "../../../src/internal/pdks/checkArguments.js"
import { answerCheck } from "../../../src/internal/pdks/program.js"
import { project, rows } from "../../support/project.js"

export const now = Date.UTC(2030, 0, 1)

/** One run of `covenant check` in a given root. Rows are joined by spaces. */
export const runIn = (root: string, stdin, args = ["--enforce", "block"], env = {}) => {
  const before = rows(root).length
  const run = { root, env: { HOME: "/home/kim", ...env }, now: () => now, deadline: noDeadline, dryRun: false }
  const text = typeof stdin === "string" ? stdin : JSON.stringify(stdin)
  const read = readCheckArguments(["covenant", "check", ...args])
  const { status, stderr } = read ? answerCheck(read, Buffer.from(text), run) : { status: 2, stderr: `${usage}\n` }
  const added = rows(root)
    .slice(before)
    .map((row) => row.join(" "))
  return { status, lines: stderr.split("\n").slice(0, -1), rows: added.filter((row) => !row.endsWith("baseline.json")) }
}

export const run = (config, stdin, args?: Array<string>, files = {}) =>
  runIn(project({ "polydeukes.config.yaml": config, ...files }), stdin, args)

/** The engine's own outcome. Pass one `judge` to several checks to keep what it remembers. */
export const checkIn = (root: string, subject, judge = makeJudge(), surroundings = {}) =>
  judge(
    { enforce: "block", ...subject },
    { root, env: {}, now: () => now, deadline: noDeadline, dryRun: false, ...surroundings }
  )

export const check = (config, subject, files = {}) =>
  checkIn(project({ "polydeukes.config.yaml": config, ...files }), subject)

export const source = (of: string, ...steps) => [{ op: "source", of }, ...steps]

export const relate = (relation, message = "{key}={value}") => [{ id: "r", relation, message }]

/** A blocking discipline. `scoped-valve` admits every axis and relation, given a witness block that stays shut here. */
export const rule = (extract, relation = { op: "empty", of: "x" }, more = {}) => ({
  id: "d",
  enforce: "block",
  declare: {
    mechanism: "scoped-valve",
    extract,
    relate: relate(relation),
    witness: {
      extract: { never: source("target.path", { op: "drop", n: 1 }) },
      relate: [{ id: "w", relation: { op: "nonEmpty", of: "never" }, message: "-" }]
    },
    ...more
  }
})
