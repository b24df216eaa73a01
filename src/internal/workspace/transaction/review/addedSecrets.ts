// Refuses a step that has brought a new secret file into git. A command's text does not always show that beforehand,
// since a script may run `git add`.
import * as Effect from "effect/Effect"
import { Blocked, type Finding, type Unjudged } from "../../../../Verdict.js"
import { Fault } from "../../../core/fault.js"
import type { Edit } from "../../authorship/edit.js"
import { onFiles } from "../../service/attempt.js"
import { projectAt, sharedProjects } from "../../steps/secrets.js"
import type { Step } from "../step.js"
import type { RepositoryReview } from "./attribute.js"
import type { Judgment } from "./judge.js"

const message =
  "this file holds secrets, so it may not be added to git; instead: keep it in .gitignore. If it belongs in git, ask " +
  "the user to add it"

/** The edits that add a file which git did not have before the step, under any name. Links are left out. */
export const additionsIn = ({ repository, edits, moves }: RepositoryReview): Array<Edit> => {
  const removed = new Set(edits.flatMap(({ before, after }) => (before && !after ? before.id : [])))
  return edits.filter(({ source, origin, before, after }) => {
    const path = repository.fromRoot(origin)
    const move = moves.get(path)
    const isNewInHead = source === "commit" && move !== undefined && move.from.sides.every((side) => !side)
    const isNewFile = before === undefined && after?.id.startsWith("100") === true && !removed.has(after.id)
    return isNewFile && (source === "index" || isNewInHead) && !Object.hasOwn(repository.before.staged, path)
  })
}

export const withAddedSecrets = (
  { plan }: Step,
  additions: ReadonlyArray<Edit>,
  judgment: Judgment
): Effect.Effect<Judgment, Unjudged> =>
  Effect.gen(function* () {
    if (additions.length === 0 || plan.enforce === "advise") return judgment
    const [projects, added] = [yield* sharedProjects, new Set(additions.map(({ path }) => path))]
    const own = yield* onFiles("cannot read the secret files", () => {
      const { config, secrets } = projectAt(projects, plan.root)
      const { rules } = config()
      // A step that has broken the config is refused for that.
      return (rules instanceof Fault ? [] : rules).flatMap((rule) => {
        const files = rule.kind === "secret" && rule.blocks ? secrets().filesUnder(rule) : []
        return files.filter((path) => added.has(path)).map((path) => ({ rule: rule.id, path }))
      })
    })
    if (own.length === 0) return judgment

    const { verdict, refusedPaths } = judgment
    const findings = own.map((each): Finding => ({ ...each, level: "block", message }))
    const lines = own.map(({ rule, path }) => `rule '${rule}' broken on ${path}: ${message}\n`).join("")
    const reason = lines + (verdict._tag === "Blocked" ? verdict.reason : "")
    return {
      ...judgment,
      verdict: new Blocked({ reason, findings: [...findings, ...verdict.findings] }),
      refusedPaths: new Set([...refusedPaths, ...own.map(({ path }) => path)])
    }
  })
