// Makes the log entry for a check, without the project's secrets or the text of the files in the option `redact`.
import type { Request } from "../../../Covenant.js"
import type { Verdict } from "../../../Verdict.js"
import type { FinishedCall } from "../../core/callHistory.js"
import type { Projects } from "../../engine/adapter/projects.js"
import type { NewEvent } from "../chain.js"
import type { Roots } from "../format.js"
import { storedCheck, storedVerdict } from "../stored.js"
import { redactCall } from "./calls.js"
import { isRedacted, redactRequest } from "./request.js"
import { makeRuleLoader } from "./rules.js"
import { type Hiding, compileRedactGlobs, withMasks } from "./secrets.js"
import { redactVerdict } from "./verdict.js"

export interface Redactor {
  readonly hidingAt: (roots: Roots, standsFor?: string) => Hiding & { readonly maskQuote: (text: string) => string }
  /** Makes the event, and the hashes of the `rules` that go into the entry's context. */
  readonly checkEvent: (
    request: Request,
    verdict: Verdict,
    roots: Roots
  ) => { readonly event: NewEvent; readonly rules?: ReadonlyArray<string> }
}

export const makeRedactor = (projects: Projects, globs: ReadonlyArray<string> = []): Redactor => {
  const loadRules = makeRuleLoader()
  const listed = globs.length > 0 && { redact: [...globs] }
  const isListed = listed ? compileRedactGlobs(globs) : undefined

  const hidingAt: Redactor["hidingAt"] = (roots, standsFor) => {
    const secrets = projects(roots[0], standsFor).secrets()
    const { mask } = secrets.forRecords()
    const isSecret = (path: string): boolean => isListed?.(path) || secrets.isSecretFile(path)
    return { roots, isListed, isSecret, mask, maskQuote: (text) => text && secrets.forQuotes()(mask(text)) }
  }

  // The hashes of a call history are cached by version. A root's version changes only when its secrets do.
  const versions = new Map<string, { readonly mask: Hiding["mask"]; readonly version: number }>()
  let latest = 0
  const versionOf = ({ roots: [root], mask }: Hiding): number => {
    if (versions.get(root)?.mask !== mask) versions.set(root, { mask, version: ++latest })
    return versions.get(root)!.version
  }

  const checkEvent: Redactor["checkEvent"] = (given, verdict, roots) => {
    const hiding = hidingAt(roots, given.standsFor)
    const whole = storedCheck(given)
    const request = { ...redactRequest(whole, hiding), ...listed }
    const all = loadRules(roots[0], request.configLayer) ?? []
    const outcome = redactVerdict(storedVerdict(verdict), whole, hiding, all)
    const history = {
      version: versionOf(hiding),
      message: <A>(message: A): A => withMasks(message, hiding),
      call: (call: FinishedCall): FinishedCall => redactCall(call, hiding)
    }
    const lacksText = isRedacted(request)
    const rules = all
      .filter(({ reads }) => lacksText || reads.some(({ kind }) => kind === "transcript"))
      .map(({ hash }) => hash)
    return { event: { type: "check", request, outcome, history }, ...(rules.length > 0 && { rules }) }
  }

  return { hidingAt, checkEvent }
}
