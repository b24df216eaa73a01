import { errorCode, fail } from "../../core/fault.js"
import { readBytes } from "../runtime/files.js"
import { isObject } from "../../core/values.js"
import type { Input, Session, ToolCall } from "../../core/request.js"
import { relativise } from "../runtime/paths.js"
import type { Declaration } from "./declaration.js"
import { type List, listOf } from "./items.js"
import type { Origin } from "./sources.js"

/** The named values that declarations see for one call. */
export interface World {
  readonly subject: string
  readonly hasFile: boolean
  /** A one-item list, or `undefined` when the source is absent. For `state` it only tells that both sides are there. */
  readonly read: (origin: Origin) => List | undefined
  /** The empty list. All the worlds of a run share it, and so share what is derived from it. */
  readonly nothing: List
}

type BoundFiles = ReadonlyMap<string, List | undefined>

const present = (value: unknown): List | undefined => (value === undefined ? undefined : listOf(value))

const readText = (root: string, path: string): string | undefined => {
  try {
    const bytes = readBytes(`${root}/${path}`)
    return bytes.includes(0) ? undefined : bytes.toString()
  } catch (error) {
    if (["ENOENT", "EISDIR", "ENOTDIR"].includes(errorCode(error) ?? "")) return undefined
    return fail(`cannot read ${path}: ${(error as Error).message}`)
  }
}

export const readBoundFiles = (declarations: ReadonlyArray<Declaration>, root: string): BoundFiles => {
  const files = new Map<string, List | undefined>()
  for (const { sources } of declarations) {
    for (const origin of sources.values()) {
      if (origin.kind === "file" && !files.has(origin.path))
        files.set(origin.path, present(readText(root, origin.path)))
    }
  }
  return files
}

const snapshotOf = (session: Session, observedAtMs: number, unattended: boolean): unknown => ({
  observedAtMs,
  userMessages: (unattended ? [] : session.userMessages).flatMap((message, index) => {
    if (!isObject(message) || !("text" in message)) return []
    const { text, timestampMs } = message
    return typeof timestampMs === "number" ? { index, text, timestampMs } : { index, text }
  }),
  toolCalls: session.toolCalls.flatMap((call, index) => {
    if (!isObject(call) || !("name" in call)) return []
    const { name, succeeded } = call
    const args = call.args ?? {}
    return typeof succeeded === "boolean" ? { index, name, args, succeeded } : { index, name, args }
  })
})

interface Surroundings {
  readonly root: string
  readonly now: number
  readonly unattended: boolean
  readonly files: BoundFiles
}

/** Makes the world of each call of an input. What does not depend on the call is made once. */
export const worldsOf = (
  { surface, toolCalls, actor, session }: Input & { readonly surface: "session" | "change-set" },
  { root, now, unattended, files }: Surroundings
): ((call: ToolCall, commandLines: ReadonlyArray<string> | undefined) => World | undefined) => {
  const shared: Partial<Record<Origin["kind"], List | undefined>> = {
    actor: present(actor),
    sidecar: present(session?.channels?.sidecar)
  }
  const nothing: List = { items: [] }
  return ({ fileChange: change }, commandLines) => {
    const path = change && relativise(root, change.path)
    const command = commandLines?.length ? listOf(commandLines.join("\n")) : undefined
    if (path === undefined && command === undefined) return undefined
    const file = path === undefined ? undefined : change
    const pre = present(file?.pre)
    const post = present(file?.post)
    const fixed = { "target.path": present(path), pre, post, state: pre && post, command }
    // A diff's `post` is the whole file only when the file is new.
    const postIsWhole = surface === "session" || pre === undefined
    return {
      subject: path ?? "-",
      hasFile: path !== undefined,
      nothing,
      read: (origin) => {
        switch (origin.kind) {
          case "file":
            return origin.path === path && postIsWhole ? post : files.get(origin.path)
          case "changes":
            return (shared.changes ??= listOf(toolCalls.flatMap((call) => call.fileChange?.path ?? [])))
          case "transcript":
            return (shared.transcript ??= session && listOf(snapshotOf(session, now, unattended)))
          case "actor":
          case "sidecar":
            return shared[origin.kind]
          default:
            return fixed[origin.kind]
        }
      }
    }
  }
}
