// Formats refusals and advisories as the harness's diagnostics, which the model reads.
import {
  type HookApi,
  LiveDoc,
  NestedCallDoc,
  type ToolDiagnostic,
  type ToolExecutionResult
} from "@earendil-works/pi-durable"
import * as Arr from "effect/Array"
import type { Refused } from "../shared/call.js"
import { capped, refusalText } from "../shared/modelText.js"
import type { CallContext } from "./edge.js"

const codePrefix = "polydeukes_"

export const refusalDiagnostic = (refused: Refused): ToolDiagnostic => ({
  severity: "error",
  code: codePrefix + refused.refusal._tag.toLowerCase(),
  message: refusalText(refused)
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
 * Collects the guard's diagnostics from a call's nested calls, which never appear in the transcript themselves. They
 * are read from the stored results, so they survive a restart.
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
  // Refusals go first, so that only advisories are lost if the text must be cut short.
  const refusals = said.filter(({ severity }) => severity === "error")
  const lines = [...refusals, ...said].map(({ message }) => message)
  return [{ severity: "warn", code: `${codePrefix}nested`, message: capped(Arr.dedupe(lines).join("\n")) }]
}
