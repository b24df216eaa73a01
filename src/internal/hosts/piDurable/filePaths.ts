// A file tool's `path` is spelled as the model pleased. Rules compare it with a target, so it needs Evidence's names.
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
    // The harness takes a malformed URL for an ordinary path.
    return url
  }
}

/** The path as pi-durable's tools and its Node environment read it. They export no function for that. */
const expanded = (spelled: string): string => {
  const path = spelled.replace(/[\u00A0\u2000-\u200A\u202F\u205F\u3000]/g, " ").replace(/^@/, "")
  if (path === "~" || path.startsWith("~/")) return join(homedir(), path.slice(1))
  return path.startsWith("file://") ? fromFileUrl(path) : path
}

/** Every name under which a change to that file is judged. There are several through a link, or outside the root. */
export const judgedNames = (
  repoRoot: string,
  folder: string,
  spelled: string
): Effect.Effect<ReadonlyArray<string>, never, FileSystem | Path> => {
  const path = resolve(folder, expanded(spelled))
  return Effect.match(locate(repoRoot, path, {}), {
    onSuccess: (files) => files.flatMap(({ names }) => names),
    // A path that cannot be followed reaches no file, and must not stop the checks of later calls.
    onFailure: () => [relative(repoRoot, path)]
  })
}

/** The folder that the conversation was set to work in when an entry was written, if it has been moved since. */
export const earlierFolder = async (
  entryId: EntryId,
  api: ToolExecutionApi,
  context: CallContext
): Promise<{ readonly cwd: string | undefined } | undefined> => {
  const { cwd } = (await api.snapshotAsOf(AgentDoc, api.conversationId, entryId, context)) ?? {}
  return cwd === (await api.agent(context)).cwd ? undefined : { cwd }
}
