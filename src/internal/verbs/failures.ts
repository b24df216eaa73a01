import * as Cause from "effect/Cause"
import * as Duration from "effect/Duration"
import { Unavailable, Unjudged } from "../../Verdict.js"
import { pastSizeLimit } from "../core/limits.js"
import type { NoAnswer } from "../core/outcome.js"

export const unjudged = ({ kind, reason }: NoAnswer): Unjudged => new Unjudged({ kind, reason })

export const unavailable = ({ kind, reason }: NoAnswer | Unjudged): Unavailable => new Unavailable({ kind, reason })

export const invalidInput = (reason: string): Unjudged => new Unjudged({ kind: "InvalidInput", reason })

export const tooLarge = (what: string): Unjudged => new Unjudged({ kind: "TooLarge", reason: pastSizeLimit(what) })

export const timedOut = (timeout: Duration.Duration): Unjudged =>
  new Unjudged({ kind: "Timeout", reason: `no answer within the deadline of ${Duration.format(timeout)}` })

export const crashed = (defect: unknown): Unjudged =>
  new Unjudged({
    kind: "Spawn",
    reason: `the engine crashed: ${defect instanceof Error ? defect.message : Cause.pretty(Cause.die(defect))}`
  })
