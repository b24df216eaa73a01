// Keeps secrets out of what a judge says, under any config.
import { attempt, Fault } from "../../core/fault.js"
import { type CheckOutcome, NoAnswer } from "../../core/outcome.js"
import type { Check, FileChange } from "../../core/request.js"
import { isString, withoutBom } from "../../core/values.js"
import { readDiff } from "../diff/reader.js"
import { unlessTooLarge } from "../runtime/tooLarge.js"
import type { Project } from "./projects.js"

/** The changes that a check proposes. It throws a `Fault` or a `NoAnswer` for a diff that cannot be read. */
export const changesIn = (check: Check): Array<FileChange> => {
  if ("unreadable" in check) return []
  const { toolCalls } =
    "input" in check
      ? check.input
      : readDiff(isString(check.diff) ? withoutBom(check.diff) : new TextDecoder().decode(check.diff))
  return toolCalls.flatMap(({ fileChange }) => fileChange ?? [])
}

/** Masks a text that speaks of these files. */
export type MaskQuote = (text: string, ...subjects: ReadonlyArray<string>) => string

/** It looks at no file until it is given a text. */
export const quoteMaskFor = (check: Check, project: Project): MaskQuote => {
  let [ofStored, ofChanged]: Array<((text: string) => string) | undefined> = []
  const readableChanges = (): Array<FileChange> => {
    const changes = attempt(() => unlessTooLarge(() => changesIn(check)))
    return changes instanceof Fault || changes instanceof NoAnswer ? [] : changes
  }
  return (text, ...subjects) => {
    if (text === "") return text
    const secrets = project.secrets()
    return subjects.some(secrets.isSecretFile)
      ? (ofChanged ??= secrets.forQuotes(readableChanges()))(text)
      : (ofStored ??= secrets.forQuotes())(text)
  }
}

export const maskOutcome = (outcome: CheckOutcome, mask: MaskQuote): CheckOutcome => {
  if (outcome._tag === "NoAnswer") return new NoAnswer(outcome.kind, mask(outcome.reason))
  const findings = outcome.findings.map((finding) => ({
    ...finding,
    message: mask(finding.message, finding.path ?? "")
  }))
  const paths = findings.flatMap(({ path }) => path ?? [])
  return outcome._tag === "Upheld"
    ? { ...outcome, advisories: mask(outcome.advisories, ...paths), findings }
    : { ...outcome, reason: mask(outcome.reason, ...paths), findings }
}
