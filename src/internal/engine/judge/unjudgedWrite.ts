import type { Finding } from "../../core/outcome.js"

const message = "a shell command writes this file, so this rule was not applied: run the command in a transaction"

/** Makes the advisory finding that a blocking rule could not see what a shell command writes to `path`. */
export const unjudgedWrite = (rule: string, path: string, why: string): Finding => ({
  rule,
  level: "advise",
  message,
  path,
  cannotJudge: true,
  ...(why !== "" && { why })
})

/** Recognises that finding. A transaction drops it, because the transaction judges the write itself. */
export const isUnjudgedWrite = (finding: Finding): boolean => finding.level === "advise" && finding.message === message
