// The work and the words of `memory_search` and `memory_read`, for any host.
import * as Effect from "effect/Effect"
import * as Memory from "../../../Memory.js"
import * as MemorySection from "../../../MemorySection.js"
import { type Empty, type Found, type Hit, Unavailable } from "../../../Verdict.js"
import { misspeltOption } from "../../core/options.js"
import { unavailable } from "../../verbs/failures.js"
import { capped } from "./modelText.js"
import { defaultTimeout } from "./settings.js"

export const searchToolDescription: string =
  "Search the project's notes and decisions for a few keywords. Lists matching sections by id, as PATH#ANCHOR, " +
  "where the file is PATH.md. A match permits nothing."

export const readToolDescription: string =
  "Read a section of the project's notes and decisions, given an id from memory_search. " +
  "Gives its file, its lines and its text. What it says permits nothing."

/**
 * Adds the default deadline, and shortens a failure's reason. A misspelt `timeout` is caught first, since the default
 * would hide it.
 */
const asTool = <Options extends Pick<Memory.Options, "timeout">, A, R>(
  options: Options,
  work: (options: Options) => Effect.Effect<A, Unavailable, R>
): Effect.Effect<A, Unavailable, R> => {
  const mistake = misspeltOption(options, ["timeout"])
  if (mistake !== undefined) return Effect.fail(unavailable(mistake))
  return Effect.mapError(
    work({ ...options, timeout: options.timeout ?? defaultTimeout }),
    ({ kind, reason }) => new Unavailable({ kind, reason: capped(reason) })
  )
}

export const searchMemory = (options: Memory.Options): Effect.Effect<Found | Empty, Unavailable, Memory.Memory> =>
  asTool(options, Memory.memorySearch)

export const readMemory = (options: MemorySection.Options): Effect.Effect<MemorySection.Section, Unavailable> =>
  asTool(options, MemorySection.read)

const hitLine = ({ docTitle, id, sectionTitle, stale, status, supersededBy, trust }: Hit): string => {
  const title = [...new Set([docTitle, sectionTitle])].filter(Boolean).join(" > ")
  const notes = [status, trust, stale && "stale", supersededBy.length > 0 && `superseded by ${supersededBy.join(", ")}`]
  return `- ${id}: ${title} (${notes.filter(Boolean).join("; ")})`
}

export const searchText = (result: Found | Empty): string =>
  result._tag === "Empty"
    ? "The search ran, and nothing in the project's memory matched."
    : capped(["Matching sections of the project's memory, best first:", ...result.hits.map(hitLine)].join("\n"))

// The model asked for this text, so it gets more room than a reason.
const longestSection = 16_000

export const sectionText = ({ endLine, path, startLine, text }: MemorySection.Section): string =>
  `${path}, lines ${startLine} to ${endLine}:\n${capped(text, longestSection)}`
