import type { Deadline } from "./deadline.js"

/** The context of one check or search. It holds what a `pdks` process would get from the operating system. */
export interface Run {
  /** The project's root. It is absolute and has its links resolved, like a process's working directory. */
  readonly root: string
  readonly env: Readonly<Record<string, string | undefined>>
  readonly now: () => number
  readonly deadline: Deadline
  /** If true, no telemetry, baseline or search log is written. */
  readonly dryRun: boolean
  /** Masks the secrets in a text that a log is about to quote. `subject` is the file that the text comes from. */
  readonly mask?: (quote: string, subject: string) => string
}
