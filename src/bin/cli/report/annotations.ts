// Formats verdicts for services that annotate a pull request: GitHub's workflow commands, and SARIF.
import { createHash } from "node:crypto"
import { existsSync } from "node:fs"
import { dirname, isAbsolute, join, relative } from "node:path"
import { pathToFileURL } from "node:url"
import { configNames } from "../../../internal/engine/config/configFile.js"
import { enterRoot } from "../../../internal/verbs/root.js"
import type { Finding, Verdict } from "../../../Verdict.js"
import { findingLine } from "./text.js"

/** The bundler defines this constant. */
declare const PACKAGE_VERSION: string

export interface ReportedVerdict {
  readonly verdict: Verdict
  /** Explanations for people, printed after the findings. */
  readonly notes?: ReadonlyArray<string>
  /** Present when a range is judged commit by commit. */
  readonly commit?: { readonly id: string; readonly subject: string }
}

/** Returns the root's path within its repository. These services expect paths that start at the repository's top. */
const prefixOf = (givenRoot: string): string => {
  const root = enterRoot(givenRoot)
  if (typeof root !== "string") return ""
  for (let folder = root; folder !== dirname(folder); folder = dirname(folder)) {
    if (existsSync(join(folder, ".git"))) return relative(folder, root)
  }
  return ""
}

interface Mark extends Finding {
  /** Identifies the finding without its line and its commit, so it stays the same when the code moves. */
  readonly identity: string
}

/** Lists a verdict's annotations. A refusal always gets one, even if the judge gave no finding for it. */
const marksOf = ({ verdict, commit }: ReportedVerdict, prefix: string): Array<Mark> => {
  const findings = verdict._tag === "Unjudged" ? [] : [...verdict.findings]
  if (verdict._tag !== "Upheld" && findings.every(({ level }) => level !== "block")) {
    findings.push({ rule: "covenant-check", level: "block", message: `${verdict._tag}: ${verdict.reason.trim()}` })
  }
  return findings.map(({ path, message, ...finding }) => ({
    ...finding,
    identity: JSON.stringify([finding.rule, prefix, path, message]),
    path: path === undefined || isAbsolute(path) ? path : join(prefix, path),
    message: commit === undefined ? message : `${message} (in commit ${commit.id.slice(0, 12)})`
  }))
}

const explained = ({ message, why }: Finding): string => (why ? `${message} — why: ${why}` : message)

const asData = (text: string): string => text.replace(/[%\r\n]/g, encodeURIComponent)

const asProperty = (text: string): string => asData(text).replace(/[:,]/g, encodeURIComponent)

const asAnnotation = (mark: Finding): string => {
  const properties = Object.entries({ file: mark.path, line: mark.line, title: mark.rule })
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `${name}=${asProperty(String(value))}`)
  return `::${mark.level === "block" ? "error" : "warning"} ${properties.join(",")}::${asData(explained(mark))}`
}

const annotationsShown = 10

/** Formats GitHub's workflow commands. A step shows only ten of each level, so the rest are also listed in its log. */
export const asGithub = (judged: ReadonlyArray<ReportedVerdict>, root: string): Array<string> => {
  const marks = judged.flatMap((each) => marksOf(each, prefixOf(root)))
  const unshown = ["block", "advise"].flatMap((level) =>
    marks.filter((mark) => mark.level === level).slice(annotationsShown)
  )
  // The runner obeys a line that starts with `::`, and `##[` anywhere in a line, so neither may appear here.
  const listed = unshown.map((mark) => `- ${findingLine(mark).replaceAll("##[", "## [")}`)
  const heading = `GitHub marks only the first ${annotationsShown} errors and warnings. The others are:`
  return [...marks.map(asAnnotation), ...(listed.length > 0 ? [heading, ...listed] : [])]
}

const uriOf = (path: string): string =>
  isAbsolute(path) ? pathToFileURL(path).href : path.toWellFormed().split("/").map(encodeURIComponent).join("/")

interface SarifMessage {
  readonly text: string
}

// Escapes a message, because SARIF reads `{0}` as a placeholder and `[text](target)` as a link.
const sarifMessage = (text: string): SarifMessage => ({
  text: text.replace(/[{}]/g, "$&$&").replace(/\[([^[\]]*)\]\(/g, "\\[$1\\](")
})

/** GitHub accepts at most 1,024 characters, including escapes. */
const sarifDescription = (text: string): SarifMessage => {
  const message = sarifMessage(text.slice(0, 1024).toWellFormed())
  return message.text.length <= 1024 ? message : sarifDescription(text.slice(0, Math.min(text.length, 1024) - 1))
}

const sarifRule = (id: string, why: string = `A change breaks the rule ${id}.`): object => ({
  id,
  shortDescription: sarifDescription(why),
  fullDescription: sarifDescription(why),
  help: sarifMessage(why)
})

/** GitHub uses a fingerprint to follow a result from run to run. Identical results are told apart by a number. */
const fingerprintsOf = (marks: ReadonlyArray<Mark>): Array<string> => {
  const seen = new Map<string, number>()
  return marks.map(({ identity }) => {
    const hash = createHash("sha256").update(identity).digest("hex").slice(0, 16)
    return `${hash}:${seen.set(hash, (seen.get(hash) ?? 0) + 1).get(hash)}`
  })
}

// GitHub rejects a whole log if one result has no location. So a result without a file points at the config, and a
// result without a line points at line 1.
const sarifResult = (mark: Finding, fingerprint: string, config: string): object => ({
  ruleId: mark.rule,
  level: mark.level === "block" ? "error" : "warning",
  message: sarifMessage(explained(mark)),
  locations: [
    {
      physicalLocation: { artifactLocation: { uri: uriOf(mark.path ?? config) }, region: { startLine: mark.line ?? 1 } }
    }
  ],
  partialFingerprints: { primaryLocationLineHash: fingerprint }
})

/** Formats the verdicts as SARIF 2.1.0. */
export const asSarif = (judged: ReadonlyArray<ReportedVerdict>, root: string): string => {
  const prefix = prefixOf(root)
  const config = join(prefix, configNames.find((name) => existsSync(join(root, name))) ?? configNames[0]!)
  const marks = judged.flatMap((each) => marksOf(each, prefix))
  const rules = [...new Map(marks.map(({ rule, why }) => [rule, why]))].map(([id, why]) => sarifRule(id, why))
  const fingerprints = fingerprintsOf(marks)
  const wasJudged = ({ verdict }: ReportedVerdict): boolean =>
    verdict._tag === "Upheld" || (verdict._tag === "Blocked" && verdict.fault === undefined)
  const run = {
    tool: { driver: { name: "pdks-effect", version: PACKAGE_VERSION, rules } },
    invocations: [{ executionSuccessful: judged.every(wasJudged) }],
    results: marks.map((mark, i) => sarifResult(mark, fingerprints[i]!, config))
  }
  return JSON.stringify(
    { $schema: "https://json.schemastore.org/sarif-2.1.0.json", version: "2.1.0", runs: [run] },
    null,
    2
  )
}
