import type { Finding } from "../../core/outcome.js"

const message = "a shell command writes this file, so this rule was not applied: run the command in a transaction"

/** The advice that a blocking rule did not see what a shell command writes to `path`. */
export const unjudgedWrite = (rule: string, path: string, why: string): Finding => ({
  rule,
  level: "advise",
  message,
  path,
  cannotJudge: true,
  ...(why !== "" && { why })
})

/** A transaction judges the write itself, and so has no use for this advice. */
export const isUnjudgedWrite = (finding: Finding): boolean => finding.level === "advise" && finding.message === message
