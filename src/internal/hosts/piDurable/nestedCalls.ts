// The harness forgets a nested call when its caller ends. An entry of ours keeps it, unseen by the model.
import { defineEntry, type Entry, type JsonObject, type ToolExecutionApi } from "@earendil-works/pi-durable"
import * as Predicate from "effect/Predicate"
import type { CallContext } from "./edge.js"

export type StoredCall = { readonly name: string; readonly args: JsonObject; readonly succeeded: boolean }

// Stored in users' transcripts: the kind and these fields are fixed for good.
export const NestedCallEntry: Entry<StoredCall> = defineEntry<StoredCall>("polydeukes.nested-call")

export const recordIfNested = async (call: StoredCall, api: ToolExecutionApi, context: CallContext): Promise<void> => {
  // A nested call's id is PARENT/KEY. Reading the task costs a copy of its arguments, so most calls skip that.
  if (!api.callId.includes("/")) return
  const input = (await api.getTask(api.taskId, context))?.input
  if (Predicate.hasProperty(input, "kind") && input.kind === "nested") {
    await api.commit((tx) => tx.appendEntry(NestedCallEntry, api.conversationId, { data: call }), context)
  }
}
