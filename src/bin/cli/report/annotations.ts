// Verdicts for the services that mark up a pull request.
import { existsSync } from "node:fs"
import { dirname, isAbsolute, join, relative } from "node:path"
import { pathToFileURL } from "node:url"
import { configNames } from "../../../internal/engine/config/configFile.js"
import { enterRoot } from "../../../internal/verbs/root.js"
import type { Finding, Verdict } from "../../../Verdict.js"

/** Set by the bundler. */
declare const PACKAGE_VERSION: string

export interface Judged {
  readonly verdict: Verdict
  /** Sentences for people, besides the findings. */
  readonly notes?: ReadonlyArray<string>
  /** When a range is judged commit by commit. */
  readonly commit?: { readonly id: string; readonly subject: string }
}

/** These services place a file from the top of its repository, which may be above the root. */
const prefixOf = (givenRoot: string): string => {
  const root = enterRoot(givenRoot)
  if (typeof root !== "string") return ""
  for (let folder = root; folder !== dirname(folder); folder = dirname(folder)) {
    if (existsSync(join(folder, ".git"))) return relative(folder, root)
  }
  return ""
}

/** A refusal is always marked, also when the judge gave no finding for it. */
const marksOf = ({ verdict, commit }: Judged, prefix: string): Array<Finding> => {
  const findings = verdict._tag === "Unjudged" ? [] : [...verdict.findings]
  if (verdict._tag !== "Upheld" && findings.every(({ level }) => level !== "block")) {
    findings.push({ rule: "covenant-check", level: "block", message: `${verdict._tag}: ${verdict.reason.trim()}` })
  }
  return findings.map(({ path, message, ...finding }) => ({
    ...finding,
    path: path === undefined || isAbsolute(path) ? path : join(prefix, path),
    message: commit === undefined ? message : `${message} (in commit ${commit.id.slice(0, 12)})`
  }))
}

const explained = ({ message, why }: Finding): string => (why ? `${message} — why: ${why}` : message)

const asData = (text: string): string => text.replace(/[%\r\n]/g, encodeURIComponent)

const asProperty = (text: string): string => asData(text).replace(/[:,]/g, encodeURIComponent)

/** GitHub's workflow commands. */
export const asGithub = (judged: ReadonlyArray<Judged>, root: string): Array<string> =>
  judged
    .flatMap((each) => marksOf(each, prefixOf(root)))
    .map((mark) => {
      const properties = Object.entries({ file: mark.path, line: mark.line, title: mark.rule })
        .filter(([, value]) => value !== undefined)
        .map(([name, value]) => `${name}=${asProperty(String(value))}`)
      return `::${mark.level === "block" ? "error" : "warning"} ${properties.join(",")}::${asData(explained(mark))}`
    })

const uriOf = (path: string): string =>
  isAbsolute(path) ? pathToFileURL(path).href : path.toWellFormed().split("/").map(encodeURIComponent).join("/")

// SARIF reads `[text](target)` as a link. Braces are special only in a message that has arguments.
const sarifMessage = (text: string): object => ({ text: text.replace(/\[([^[\]]*)\]\(/g, "\\[$1\\](") })

// GitHub rejects a whole log for one result with no place, so a result about no file stands on the config.
const sarifResult = (mark: Finding, config: string): object => ({
  ruleId: mark.rule,
  level: mark.level === "block" ? "error" : "warning",
  message: sarifMessage(explained(mark)),
  locations: [
    {
      physicalLocation: {
        artifactLocation: { uri: uriOf(mark.path ?? config) },
        ...(mark.line !== undefined && { region: { startLine: mark.line } })
      }
    }
  ]
})

/** SARIF 2.1.0. */
export const asSarif = (judged: ReadonlyArray<Judged>, root: string): string => {
  const prefix = prefixOf(root)
  const config = join(prefix, configNames.find((name) => existsSync(join(root, name))) ?? configNames[0]!)
  const marks = judged.flatMap((each) => marksOf(each, prefix))
  const rules = [...new Map(marks.map(({ rule, why }) => [rule, why]))].map(([id, why]) => ({
    id,
    ...(why && { shortDescription: { text: why } })
  }))
  const wasJudged = ({ verdict }: Judged): boolean =>
    verdict._tag === "Upheld" || (verdict._tag === "Blocked" && verdict.fault === undefined)
  const run = {
    tool: { driver: { name: "pdks-effect", version: PACKAGE_VERSION, rules } },
    invocations: [{ executionSuccessful: judged.every(wasJudged) }],
    results: marks.map((mark) => sarifResult(mark, config))
  }
  return JSON.stringify(
    { $schema: "https://json.schemastore.org/sarif-2.1.0.json", version: "2.1.0", runs: [run] },
    null,
    2
  )
}
