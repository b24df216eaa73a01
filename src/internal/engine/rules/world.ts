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

/** Everything that a rule can read about one call. */
export interface World {
  readonly subject: string
  readonly hasFile: boolean
  /**
   * Returns a source's value as a list of one item, or `undefined` if the source is absent. For `state`, a result means
   * only that both `pre` and `post` are present.
   */
  readonly read: (origin: Origin) => List | undefined
  /** Returns the item's line number in the file's new text, if the item came from that text. */
  readonly lineOf: (item: Item) => number | undefined
  readonly memo: Memo
  /**
   * Returns `changes` together with the paths that earlier steps changed, or `undefined` if there are no such paths.
   */
  readonly allChanges: () => List | undefined
}

const present = (source: Origin["kind"], value: unknown): List | undefined =>
  value === undefined ? undefined : listOf(source, value)

/** Whether the text already has a diff's added lines at their line numbers. If so, it is the file's new version. */
const holdsAddedLines = (text: string, { post = "", postLines = [] }: FileChange): boolean => {
  spend(50 * text.length)
  const lines = text.split(/\r?\n/, postLines[postLines.length - 1] ?? 0)
  return post.split("\n", lines.length + 1).every((added, i) => lines[(postLines[i] ?? 0) - 1]?.trim() === added.trim())
}

interface WorldContext {
  readonly root: string
  readonly now: number
  readonly unattended: boolean
  readonly files: BoundFiles
}

/**
 * Makes the world of one call. `reading` is "second" when the call has the whole text of a file that the patch does not
 * show, as judge/unshown.ts explains.
 */
export type WorldOf = (
  call: ToolCall,
  commandLines: ReadonlyArray<string> | undefined,
  reading?: "second"
) => World | undefined

/** Returns a function that makes the world of each call in an input. Sources that all calls share are built once. */
export const worldsOf = (
  { surface, toolCalls, actor, session, alsoChanged = [] }: Proposal,
  { root, now, unattended, files: texts }: WorldContext
): WorldOf => {
  const shared: Partial<Record<Origin["kind"], List | undefined>> = {
    actor: present("actor", actor),
    sidecar: present("sidecar", session?.channels?.sidecar)
  }
  const memo = makeMemo()
  const files = new Map([...texts].map(([path, text]) => [path, present("file", text)]))
  const changes: { first?: List; second?: List; all?: List } = {}
  const changedPaths = (withUnshown: boolean): Array<string> =>
    toolCalls.flatMap((call) => (call.fileChange ?? (withUnshown ? call.unshown : undefined))?.path ?? [])
  const allChanges = (): List | undefined =>
    alsoChanged.length === 0
      ? undefined
      : (changes.all ??= listOf("changes", [...new Set([...changedPaths(true), ...alsoChanged])]))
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
      allChanges,
      read: (origin) => {
        switch (origin.kind) {
          case "file":
            return origin.path === path && postIsWhole ? post : files.get(origin.path)
          case "changes":
            return (changes[reading ?? "first"] ??= listOf("changes", changedPaths(reading !== undefined)))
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
