// What the model is told, as the harness's diagnostics.
import {
  type HookApi,
  LiveDoc,
  NestedCallDoc,
  type ToolDiagnostic,
  type ToolExecutionResult
} from "@earendil-works/pi-durable"
import * as Arr from "effect/Array"
import type { Refusal } from "../shared/call.js"
import { capped, refusalText } from "../shared/modelText.js"
import type { CallContext } from "./edge.js"

const codePrefix = "polydeukes_"

export const refusalDiagnostic = (refusal: Refusal, hasRun: boolean = false): ToolDiagnostic => ({
  severity: "error",
  code: codePrefix + refusal._tag.toLowerCase(),
  message: refusalText(refusal, hasRun)
})

export const advisoryDiagnostic = (message: string): ToolDiagnostic => ({
  severity: "warn",
  code: `${codePrefix}advisory`,
  message
})

const shownText = ({ diagnostics = [], output = [] }: ToolExecutionResult): string =>
  [
    ...output.map((part) => (part.type === "text" ? part.text : "")),
    ...diagnostics.map(({ message }) => message)
  ].join()

/**
 * The guard's words about a call's nested calls, which never enter the transcript themselves. They are read from the
 * stored results, so they survive a restart.
 */
export const nestedDiagnostics = async (
  result: ToolExecutionResult,
  api: HookApi,
  context: CallContext
): Promise<ReadonlyArray<ToolDiagnostic>> => {
  const live = await api.snapshot(LiveDoc, api.conversationId, context)
  const said: Array<ToolDiagnostic> = []
  for (const { callId, name, parentCallId, parentTaskId } of live?.nestedTools ?? []) {
    if (parentTaskId !== api.taskId) continue
    const nested = await api.snapshot(NestedCallDoc, api.taskId, callId.slice(parentCallId.length + 1), context)
    for (const diagnostic of nested?.result?.diagnostics ?? []) {
      const isNews = diagnostic.code?.startsWith(codePrefix) && !shownText(result).includes(diagnostic.message)
      if (isNews) said.push({ ...diagnostic, message: `In a nested call of ${name}: ${diagnostic.message}` })
    }
  }
  if (said.length === 0) return []
  // Refusals go first, so that the cap cuts advisories.
  const refusals = said.filter(({ severity }) => severity === "error")
  const lines = [...refusals, ...said].map(({ message }) => message)
  return [{ severity: "warn", code: `${codePrefix}nested`, message: capped(Arr.dedupe(lines).join("\n")) }]
}
