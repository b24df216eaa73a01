// Which paths a checkpoint must hold even inside an ignored folder. This decides what is shown to the judge, and
// never a verdict.
import type { Config } from "../../engine/config/config.js"
import { makeJudge } from "../../engine/judge/check.js"
import type { Discipline } from "../../engine/rules/disciplines.js"
import { makeMemo } from "../../engine/rules/memo.js"
import type { Pipeline } from "../../engine/rules/pipelines.js"
import { noDeadline } from "../../engine/runtime/deadline.js"
import { parentOf, readablePath } from "./disk.js"

export interface Coverage {
  /** A protected path, or one that a rule makes read-only. */
  readonly isGuarded: (path: string) => boolean
  /** Whether the caller or a rule means this path because it lies in `folder`, and not as it would anywhere. */
  readonly singlesOut: (path: string, folder: string) => boolean
}

const scopesPaths = ({ blocks, scope }: Discipline): boolean => blocks && scope?.source === "target.path"

/** Every step makes a new list, so only a pipeline with none gives back the one that it was given. */
const hasNoSteps = ({ extraction }: Pipeline): boolean => {
  const start = { items: [] }
  return extraction(start, makeMemo()) === start
}

/** A rule that looks at nothing but its scope forbids every change there. */
const isReadOnly = ({ pipelines, body }: Discipline): boolean =>
  body.relate.every(({ op }) => op === "empty") &&
  [...pipelines.values()].every((pipeline) => pipeline.source === "target.path" && hasNoSteps(pipeline))

/** `named` holds the files and folders that are covered whatever the rules say. */
export const coverageOf = (config: Config | undefined, named: ReadonlyArray<string>): Coverage => {
  const entries = (config?.entries ?? []).map(({ segments }) => `/${segments.join("/")}/`)
  const scoped = [...(config?.disciplines ?? []), ...(config?.sessionDisciplines ?? [])].filter(scopesPaths)
  const readOnly = scoped.filter(isReadOnly)
  const names = new Set(named)

  const isNamed = (path: string): boolean => path !== "" && (names.has(path) || isNamed(parentOf(path)))
  const tests = [
    ...entries.map((entry) => (path: string) => `/${path}/`.includes(entry)),
    ...scoped.map(({ scope }) => scope!.admits)
  ]
  return {
    isGuarded: (path) => {
      const text = readablePath(path)
      const enclosed = `/${text}/`
      return entries.some((entry) => enclosed.includes(entry)) || readOnly.some(({ scope }) => scope!.admits(text))
    },
    singlesOut: (path, folder) => {
      if (names.size > 0 && isNamed(path)) return true
      const text = readablePath(path)
      const elsewhere = (): string => readablePath(folder.replace(/[^/]+$/, "_") + path.slice(folder.length))
      return tests.some((matches) => matches(text) && !matches(elsewhere()))
    }
  }
}

/** The folder of installed packages that a path lies in. */
export const packagesFolderOf = (path: string): string | undefined =>
  /^(?:.*?\/)??(?:node_modules|site-packages)(?=\/|$)/s.exec(path)?.[0]

/** A folder of installed packages, or one package in it. */
export const isPackageFolder = (path: string): boolean =>
  /(?:^|\/)(?:node_modules|site-packages)(?:\/@[^/]+)?(?:\/[^/]+)?$/.test(path)

/** Whether the rules on disk would refuse to let this file go. It writes no telemetry. */
export const makeDeletionProbe = (root: string, configLayer: string | undefined): ((path: string) => boolean) => {
  const judge = makeJudge()
  const run = { root, env: process.env, now: Date.now, deadline: noDeadline, dryRun: true }
  return (path) => {
    const fileChange = { kind: "delete", path: readablePath(path), pre: "" } as const
    const input = { toolCalls: [{ name: "staged-delete", fileChange }] }
    const outcome = judge({ enforce: "block", configLayer, input }, run)
    return outcome._tag === "Blocked" && outcome.fault === undefined
  }
}
