import type { FileChange, ToolCall } from "../../core/request.js"
import type { Proposal } from "../judge/input.js"
import { spend } from "../runtime/deadline.js"
import { relativise } from "../runtime/paths.js"
import type { BoundFiles } from "./boundFiles.js"
import { transcriptOf } from "./conversation.js"
import { type Item, type List, listOf, stringForm } from "./items.js"
import { lineIndexOf, wholeOf } from "./locate.js"
import { makeMemo, type Memo } from "./memo.js"
import type { Origin } from "./sources.js"

/** The named values that declarations see for one call. */
export interface World {
  readonly subject: string
  readonly hasFile: boolean
  /** A one-item list, or `undefined` when the source is absent. For `state` it only tells that both sides are there. */
  readonly read: (origin: Origin) => List | undefined
  /** The item's line in the file's new text, if it came from there. */
  readonly lineOf: (item: Item) => number | undefined
  readonly memo: Memo
}

const present = (source: Origin["kind"], value: unknown): List | undefined =>
  value === undefined ? undefined : listOf(source, value)

/** Whether a file already has a diff's added lines in their places, and so is the new text rather than the old. */
const holdsAddedLines = (text: string, { post = "", postLines = [] }: FileChange): boolean => {
  spend(50 * text.length)
  const lines = text.split(/\r?\n/, postLines[postLines.length - 1] ?? 0)
  return post.split("\n", lines.length + 1).every((added, i) => lines[(postLines[i] ?? 0) - 1]?.trim() === added.trim())
}

interface Surroundings {
  readonly root: string
  readonly now: number
  readonly unattended: boolean
  readonly files: BoundFiles
}

/** A second reading is of a file that a patch does not show, and has that file's whole text (judge/unshown.ts). */
export type WorldOf = (
  call: ToolCall,
  commandLines: ReadonlyArray<string> | undefined,
  reading?: "second"
) => World | undefined

/** Makes the world of each call of an input. What does not depend on the call is made once. */
export const worldsOf = (
  { surface, toolCalls, actor, session }: Proposal,
  { root, now, unattended, files: texts }: Surroundings
): WorldOf => {
  const shared: Partial<Record<Origin["kind"], List | undefined>> = {
    actor: present("actor", actor),
    sidecar: present("sidecar", session?.channels?.sidecar)
  }
  const memo = makeMemo()
  const files = new Map([...texts].map(([path, text]) => [path, present("file", text)]))
  const changes: { first?: List; second?: List } = {}
  return ({ fileChange: change }, commandLines, reading) => {
    const path = change && relativise(root, change.path)
    const command = commandLines?.length ? listOf("command", commandLines.join("\n")) : undefined
    if (path === undefined && command === undefined) return undefined
    const file = path === undefined ? undefined : change
    const pre = present("pre", file?.pre)
    const post = present("post", file?.post)
    const fixed = { "target.path": present("target.path", path), pre, post, state: pre && post, command }
    // A diff's `post` is the whole file only when the file is new.
    const postIsWhole = surface === "session" || reading === "second" || pre === undefined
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
      memo,
      read: (origin) => {
        switch (origin.kind) {
          case "file":
            return origin.path === path && postIsWhole ? post : files.get(origin.path)
          case "changes":
            return (changes[reading ?? "first"] ??= listOf(
              "changes",
              toolCalls.flatMap((call) => (call.fileChange ?? (reading && call.unshown))?.path ?? [])
            ))
          case "transcript":
            return (shared.transcript ??= session && transcriptOf(session, now, unattended))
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
