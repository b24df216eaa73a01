// What an engine answers, as plain data. The public classes in Verdict.ts carry the same fields.

export const kinds = [
  "InvalidInput",
  "NotFound",
  "Spawn",
  "Timeout",
  "Signal",
  "Status",
  "InvalidOutput",
  "TooLarge"
] as const

/** Why there is no answer. The verbs turn it into Unjudged or Unavailable. */
export class NoAnswer {
  readonly _tag = "NoAnswer"
  constructor(
    readonly kind: (typeof kinds)[number],
    readonly reason: string
  ) {}
}

export interface Finding {
  readonly rule: string
  readonly level: "block" | "advise"
  readonly message: string
  readonly path?: string | undefined
  readonly line?: number | undefined
  readonly why?: string | undefined
  /** The rule is not broken: it could not be applied to this input. Public findings leave this out. */
  readonly cannotJudge?: true
}

/** What kept the judge from applying the rules, when it blocks for that reason. */
export const judgeFaults = ["ConfigMissing", "ConfigInvalid", "Usage", "Evaluation"] as const

export type JudgeFault = (typeof judgeFaults)[number]

export type CheckOutcome =
  | { readonly _tag: "Upheld"; readonly advisories: string; readonly findings: ReadonlyArray<Finding> }
  | {
      readonly _tag: "Blocked"
      readonly reason: string
      readonly findings: ReadonlyArray<Finding>
      readonly fault?: JudgeFault | undefined
    }
  | NoAnswer

export const failedClosedPrefix = "covenant check failed closed: "

/** The refusal of a judge that could not apply the rules. No discipline may take its finding's rule as an id. */
export const blockedBy = (fault: JudgeFault, message: string, reason: string): CheckOutcome => ({
  _tag: "Blocked",
  reason,
  findings: [{ rule: "covenant-check", level: "block", message }],
  fault
})

/** An input that could not be read, in the words of pdks. */
export const unreadableInput = (cause: string): NoAnswer => new NoAnswer("Status", `${failedClosedPrefix}${cause}\n`)

export const searchFailed = (cause: string): NoAnswer => new NoAnswer("Status", `pdks memory: ${cause}\n`)
