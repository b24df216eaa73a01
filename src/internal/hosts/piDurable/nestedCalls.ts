// The harness forgets a nested call when its caller ends. Rules need it later, so it is stored in a transcript entry
// that the model does not see.
import { defineEntry, type Entry, type JsonObject, type ToolExecutionApi } from "@earendil-works/pi-durable"
import * as Predicate from "effect/Predicate"
import type { CallContext } from "./edge.js"

export type StoredCall = { readonly name: string; readonly args: JsonObject; readonly succeeded: boolean }

// These entries are stored in users' transcripts, so their kind and their fields must never change.
export const NestedCallEntry: Entry<StoredCall> = defineEntry<StoredCall>("polydeukes.nested-call")

export const recordIfNested = async (call: StoredCall, api: ToolExecutionApi, context: CallContext): Promise<void> => {
  // A nested call's id has the form PARENT/KEY. Testing that first spares most calls the cost of reading their task.
  if (!api.callId.includes("/")) return
  const input = (await api.getTask(api.taskId, context))?.input
  if (Predicate.hasProperty(input, "kind") && input.kind === "nested") {
    await api.commit((tx) => tx.appendEntry(NestedCallEntry, api.conversationId, { data: call }), context)
  }
}
