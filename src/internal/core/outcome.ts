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

/** Says why an engine gave no answer. The verbs turn it into Unjudged or Unavailable. */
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
  /** Set when the rule was not broken, but could not be applied to this input. Public findings omit this field. */
  readonly cannotJudge?: true
}

/** The reasons for which the judge can block without having applied the rules. */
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

/** Returns the judge's own text: the advisories of an Upheld, and the reason of any other verdict. */
export const judgeText = (
  verdict:
    | { readonly _tag: "Upheld"; readonly advisories: string }
    | { readonly _tag: "Blocked" | "Unjudged" | "NoAnswer"; readonly reason: string }
): string => (verdict._tag === "Upheld" ? verdict.advisories : verdict.reason)

export const failedClosedPrefix = "covenant check failed closed: "

/**
 * The outcome when the judge could not apply the rules. Its finding has the rule id `covenant-check`, which is reserved
 * so that it cannot be confused with a user's rule.
 */
export const blockedBy = (fault: JudgeFault, message: string, reason: string): CheckOutcome => ({
  _tag: "Blocked",
  reason,
  findings: [{ rule: "covenant-check", level: "block", message }],
  fault
})

/** The outcome for an input that could not be read, worded as pdks words it. */
export const unreadableInput = (cause: string): NoAnswer => new NoAnswer("Status", `${failedClosedPrefix}${cause}\n`)

export const searchFailed = (cause: string): NoAnswer => new NoAnswer("Status", `pdks memory: ${cause}\n`)
