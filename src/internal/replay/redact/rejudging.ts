// A check whose text was left out is judged on placeholders. That verdict counts only if no placeholder can have
// decided it.
import type { Verdict } from "../../../Verdict.js"
import { attempt, Fault } from "../../core/fault.js"
import { NoAnswer } from "../../core/outcome.js"
import type { ToolCall } from "../../core/request.js"
import { isObject } from "../../core/values.js"
import { readDiff } from "../../engine/diff/reader.js"
import { relativise } from "../../engine/runtime/paths.js"
import { unlessTooLarge } from "../../engine/runtime/tooLarge.js"
import { sessionIn, type StoredCheck } from "../format.js"
import { proposalIn } from "./request.js"
import type { LoadRules, Rule } from "./rules.js"
import { holdsPlaceholder, secretsOf } from "./secrets.js"

const scanned = new WeakMap<object, boolean>()

// The calls of a history keep their identity from one entry to the next.
const isRedactedCall = (call: object): boolean => {
  if (!scanned.has(call)) scanned.set(call, holdsPlaceholder(call))
  return scanned.get(call)!
}

const hasRedactedCommand = (request: StoredCheck): boolean => {
  if (!("input" in request)) return false
  const { toolCalls, tools } = request.input
  return toolCalls.some(
    ({ name, args, fileChange }) =>
      // A tool with no change is judged by the paths that its arguments mention.
      isObject(args) && holdsPlaceholder(args) && (tools?.shell.includes(name) || fileChange === undefined)
  )
}

/** The changed files whose text is missing, or `undefined` if that cannot be told. */
const redactedPaths = (request: StoredCheck, root: string): Array<string> | undefined => {
  if ("input" in request) {
    const changes = request.input.toolCalls.flatMap(({ fileChange }) => fileChange ?? [])
    return changes.filter(holdsPlaceholder).map(({ path }) => relativise(root, path) ?? path)
  }
  const diff = proposalIn(request) as string
  const calls = holdsPlaceholder(diff)
    ? attempt(() => unlessTooLarge((): ReadonlyArray<ToolCall> => readDiff(diff).toolCalls))
    : []
  if (calls instanceof Fault || calls instanceof NoAnswer) return undefined
  const changes = calls.flatMap(({ fileChange }) => fileChange ?? [])
  return changes.filter(({ pre, post }) => `${pre}${post}`.includes("[redacted")).map(({ path }) => path)
}

/** `request` has its lists whole. */
export const restsOnPlaceholders = (
  current: Verdict,
  request: StoredCheck,
  root: string,
  loadRules: () => ReturnType<LoadRules>
): boolean => {
  if (request.redact === undefined || current._tag === "Unjudged") return false
  const [paths, rules] = [redactedPaths(request, root), loadRules()]
  if (paths === undefined || hasRedactedCommand(request)) return true
  if (rules === undefined) return holdsPlaceholder(request)

  const isSecret = secretsOf(request.redact)
  const history = (sessionIn(request)?.toolCalls ?? []) as ReadonlyArray<object>
  const isBlind = ({ reads, mayCover }: Rule): boolean =>
    reads.some((origin) => {
      if (origin.kind === "transcript") return history.some(isRedactedCall)
      if (origin.kind !== "file") return ["pre", "post", "state"].includes(origin.kind) && paths.some(mayCover)
      return (
        paths.includes(origin.path) || ("files" in request && isSecret(origin.path) && holdsPlaceholder(request.files))
      )
    })
  const blind = rules.filter(isBlind).map(({ id }) => id)
  const isBlockedAnyway =
    current._tag === "Blocked" &&
    current.findings?.some(({ rule, level }) => level === "block" && !blind.includes(rule))
  return blind.length > 0 && !isBlockedAnyway
}
