import type { Deadline } from "./deadline.js"

/** What a `pdks` process would take from its surroundings. */
export interface Run {
  /** Absolute, with links resolved, as a process sees its working directory. */
  readonly root: string
  readonly env: Readonly<Record<string, string | undefined>>
  readonly now: () => number
  readonly deadline: Deadline
  /** Write no telemetry, baseline or search log. */
  readonly dryRun: boolean
}
