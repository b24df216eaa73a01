// Finds the uncommitted work that a step has thrown away, and that the agent did not write.
import { secretsIn } from "../../engine/secrets/values.js"
import type { Difference } from "../snapshot/compare.js"
import { nameOf } from "../snapshot/paths.js"
import { isLiveFile } from "../snapshot/zones.js"
import type { Ledger } from "../store/ledger.js"
import { shortHash } from "../store/pack.js"
import { sideOfContent, type TextLimits } from "./edit.js"
import type { FileInGit } from "./workingEdits.js"

const trimmedLines = (text: string = ""): Set<string> =>
  new Set(
    text
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean)
  )

const isEnvFile = (path: string): boolean => nameOf(path).startsWith(".env")

/** Whether nothing is left of what the file had beyond its committed version, or an `.env` file lost a secret. */
const losesAll = ({ path, before, after }: Difference, inGit: FileInGit | undefined, limits: TextLimits): boolean => {
  if (after?.kind !== "file") return true
  if (after.content === before!.content) return false
  const [earlier, later] = [sideOfContent(before, path, limits)!.text(), sideOfContent(after, path, limits)!.text()]
  // The other lines of an `.env` file are often those of its example, so what counts is the loss of any secret.
  const secrets = isEnvFile(path) ? [...secretsIn(earlier).keys()] : []
  if (secrets.length > 0) return secrets.some((value) => !later.includes(value))
  const [committed, kept] = [trimmedLines(inGit?.committed?.text()), trimmedLines(later)]
  const uncommitted = [...trimmedLines(earlier)].filter((line) => !committed.has(line))
  return uncommitted.length === 0 ? inGit?.isClean === true : !uncommitted.some((line) => kept.has(line))
}

export const discardedAmong = (
  differences: ReadonlyArray<Difference>,
  inGit: ReadonlyMap<Difference, FileInGit>,
  ledger: Ledger,
  limits: TextLimits
): Array<Difference> => {
  const present = new Set(differences.map(({ after }) => after?.content))
  const isAgents = (difference: Difference): boolean => {
    const { isCreated, versions } = ledger.authorshipOf(difference.path)
    const committed = inGit.get(difference)?.committed
    const startsAtOwn = committed === undefined ? isCreated : versions.includes(shortHash(committed.text()))
    return startsAtOwn && versions.at(-1) === difference.before!.content
  }
  return differences.filter((difference) => {
    const { area, path, zone, before } = difference
    if (area.role !== "root" || before?.kind !== "file" || before.offset < 0 || present.has(before.content))
      return false
    // Programs rewrite ignored files all the time, so such a file is mentioned only when it is deleted. The exception
    // is an `.env` file, which a person has filled in.
    const isRoutine = isLiveFile(path) || (difference.after !== undefined && !isEnvFile(path))
    if (zone === "ignored" && isRoutine) return false
    const facts = inGit.get(difference)
    return !facts?.wasClean && !facts?.move?.isAuthored && losesAll(difference, facts, limits) && !isAgents(difference)
  })
}
