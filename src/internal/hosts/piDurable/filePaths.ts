// The model can spell a file tool's `path` in many ways. Rules compare earlier calls with the path being changed, so
// each earlier path must be named as `Evidence` would name it.
import { AgentDoc, type EntryId, type ToolExecutionApi } from "@earendil-works/pi-durable"
import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import { homedir } from "node:os"
import { join, relative, resolve } from "node:path"
import { fileURLToPath } from "node:url"
import { locate } from "../../workspace/evidence/locate.js"
import type { CallContext } from "./edge.js"

export const fileTools: ReadonlySet<string> = new Set(["read", "write", "edit"])

const fromFileUrl = (url: string): string => {
  try {
    return fileURLToPath(url)
  } catch {
    // The harness treats a malformed URL as an ordinary path.
    return url
  }
}

/** Expands a path as pi-durable's tools and its Node environment do. They export no function for that. */
const expanded = (spelled: string): string => {
  const path = spelled.replace(/[\u00A0\u2000-\u200A\u202F\u205F\u3000]/g, " ").replace(/^@/, "")
  if (path === "~" || path.startsWith("~/")) return join(homedir(), path.slice(1))
  return path.startsWith("file://") ? fromFileUrl(path) : path
}

/**
 * Lists every name under which a change to the file is judged. A file behind a link, or outside the root, has several.
 */
export const namesOfToolPath = (
  repoRoot: string,
  folder: string,
  spelled: string
): Effect.Effect<ReadonlyArray<string>, never, FileSystem | Path> => {
  const path = resolve(folder, expanded(spelled))
  return Effect.match(locate(repoRoot, path, {}), {
    onSuccess: (files) => files.flatMap(({ names }) => names),
    // A path that cannot be followed reaches no file. It must not make the checks of later calls fail.
    onFailure: () => [relative(repoRoot, path)]
  })
}

/** Returns the conversation's working folder at the time of an entry, or `undefined` if it has not changed since. */
export const earlierFolder = async (
  entryId: EntryId,
  api: ToolExecutionApi,
  context: CallContext
): Promise<{ readonly cwd: string | undefined } | undefined> => {
  const { cwd } = (await api.snapshotAsOf(AgentDoc, api.conversationId, entryId, context)) ?? {}
  return cwd === (await api.agent(context)).cwd ? undefined : { cwd }
}
