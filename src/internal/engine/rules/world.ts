import { errorCode, fail } from "../../core/fault.js"
import { readBytes } from "../runtime/files.js"
import { isObject, own } from "../../core/values.js"
import type { FileChange, FileVersions, Input, Session, ToolCall } from "../../core/request.js"
import { relativise } from "../runtime/paths.js"
import type { Declaration } from "./declaration.js"
import { type Item, type List, listOf, stringForm } from "./items.js"
import { lineIndexOf, wholeOf } from "./locate.js"
import type { Origin } from "./sources.js"

/** The named values that declarations see for one call. */
export interface World {
  readonly subject: string
  readonly hasFile: boolean
  /** A one-item list, or `undefined` when the source is absent. For `state` it only tells that both sides are there. */
  readonly read: (origin: Origin) => List | undefined
  /** The item's line in the file's new text, if it came from there. */
  readonly lineOf: (item: Item) => number | undefined
  /** The empty list. All the worlds of a run share it, and so share what is derived from it. */
  readonly nothing: List
}

type BoundFiles = ReadonlyMap<string, List | undefined>

const present = (source: Origin["kind"], value: unknown): List | undefined =>
  value === undefined ? undefined : listOf(source, value)

const readText = (root: string, path: string): string | undefined => {
  try {
    return readBytes(`${root}/${path}`).toString()
  } catch (error) {
    if (["ENOENT", "EISDIR", "ENOTDIR"].includes(errorCode(error) ?? "")) return undefined
    return fail(`cannot read ${path}: ${(error as Error).message}`)
  }
}

export const readBoundFiles = (
  declarations: ReadonlyArray<Declaration>,
  root: string,
  versions: FileVersions = {}
): BoundFiles => {
  const files = new Map<string, List | undefined>()
  for (const { sources } of declarations) {
    for (const origin of sources.values()) {
      if (origin.kind !== "file" || files.has(origin.path)) continue
      const version = own(versions, origin.path)
      const text = version === undefined ? readText(root, origin.path) : version
      files.set(origin.path, text === null || text?.includes("\0") ? undefined : present("file", text))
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

/** Whether a file already has a diff's added lines in their places, and so is the new text rather than the old. */
const holdsAddedLines = (text: string, { post = "", postLines = [] }: FileChange): boolean => {
  const lines = text.split(/\r?\n/, postLines[postLines.length - 1] ?? 0)
  return post.split("\n", lines.length + 1).every((added, i) => lines[(postLines[i] ?? 0) - 1]?.trim() === added.trim())
}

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
    actor: present("actor", actor),
    sidecar: present("sidecar", session?.channels?.sidecar)
  }
  const nothing: List = { items: [] }
  return ({ fileChange: change }, commandLines) => {
    const path = change && relativise(root, change.path)
    const command = commandLines?.length ? listOf("command", commandLines.join("\n")) : undefined
    if (path === undefined && command === undefined) return undefined
    const file = path === undefined ? undefined : change
    const pre = present("pre", file?.pre)
    const post = present("post", file?.post)
    const fixed = { "target.path": present("target.path", path), pre, post, state: pre && post, command }
    // A diff's `post` is the whole file only when the file is new.
    const postIsWhole = surface === "session" || pre === undefined
    let isBoundAsChanged: boolean | undefined
    const lineOf = (item: Item): number | undefined => {
      if (file === undefined) return undefined
      const whole = wholeOf(item)
      const isPost = whole.source === "post"
      const isBound = whole === files.get(path!)?.items[0]
      if (!isPost && !(isBound && (isBoundAsChanged ??= holdsAddedLines(stringForm(whole.value), file))))
        return undefined
      const index = lineIndexOf(item)
      if (index === undefined) return undefined
      return isBound || postIsWhole ? index + 1 : file.postLines?.[index]
    }
    return {
      lineOf,
      subject: path ?? "-",
      hasFile: path !== undefined,
      nothing,
      read: (origin) => {
        switch (origin.kind) {
          case "file":
            return origin.path === path && postIsWhole ? post : files.get(origin.path)
          case "changes":
            return (shared.changes ??= listOf(
              "changes",
              toolCalls.flatMap((call) => call.fileChange?.path ?? [])
            ))
          case "transcript":
            return (shared.transcript ??= session && listOf("transcript", snapshotOf(session, now, unattended)))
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
