import * as Schema from "@effect/schema/Schema"
import * as Effect from "effect/Effect"
import { attempt, Fault } from "../../internal/core/fault.js"
import { noDeadline } from "../../internal/engine/runtime/deadline.js"
import { openSections } from "../../internal/engine/search/sections.js"
import { snippetOf } from "../../internal/engine/search/snippet.js"
import { secretsOf } from "../../internal/workspace/steps/secrets.js"
import { enterRoot } from "../../internal/verbs/root.js"
import { memorySearch } from "../../Memory.js"
import { type Hit, SearchResult } from "../../Verdict.js"
import { makeCommand, type PlainCommand, number } from "./command.js"
import { chooseEngine, engineOptions, json, root } from "./engine.js"
import { exitWith, inline, oneLine, print, warn } from "./output.js"
import { headline } from "./report/text.js"

interface Excerpt {
  readonly path: string
  readonly line: number
  readonly snippet: string
}

/**
 * Finds the file, line and snippet of each hit. A hit gets a `Fault` instead if its file has changed since the search.
 */
const excerptsOf = (
  givenRoot: string,
  query: string,
  hits: ReadonlyArray<Hit>,
  mask: (text: string) => string
): Array<Excerpt | Fault> => {
  const root = enterRoot(givenRoot)
  const read =
    typeof root === "string" ? attempt(() => openSections({ root, deadline: noDeadline })) : new Fault(root.reason)
  return hits.map(({ id }) => {
    const section = read instanceof Fault ? read : attempt(() => read(id))
    if (section instanceof Fault) return section
    // The text is masked first, because the snippet may be cut in the middle of a secret.
    return { path: section.path, ...snippetOf({ ...section, text: mask(section.text) }, query) }
  })
}

const describeHit = (hit: Hit, excerpt: Excerpt | undefined): string => {
  const { id, docTitle, sectionTitle, status, trust, stale, supersededBy } = hit
  const notes = [status, trust, ...(stale ? ["stale"] : []), ...supersededBy.map((newer) => `superseded by ${newer}`)]
  const summary = oneLine(`${id}  ${[docTitle, sectionTitle].filter(Boolean).join(" › ")}  (${notes.join(", ")})`)
  return excerpt === undefined ? summary : `${summary}\n  ${inline(excerpt.path)}:${excerpt.line}: ${excerpt.snippet}`
}

export const search: PlainCommand = makeCommand({
  description: "Search the project's Markdown memory.",
  operands: ["<QUERY...>"],
  options: {
    limit: number("N", "The most hits to print; 20 by default.", {
      pattern: /^[1-9]\d*$/,
      words: "a positive whole number"
    }),
    root,
    ...engineOptions,
    json
  },
  run: ({ limit, root, json, ...given }, words) =>
    Effect.gen(function* () {
      const engine = chooseEngine(given)
      const query = words.join(" ")
      const result = yield* memorySearch({ root, query, limit, executable: engine.executable }).pipe(
        Effect.merge,
        Effect.provide(engine.layer)
      )
      const encoded = { ...Schema.encodeSync(SearchResult)(result), engine: engine.name }
      if (result._tag !== "Found") {
        const detail = result._tag === "Empty" ? "no section matches" : result.reason
        yield* print(json ? JSON.stringify(encoded) : headline(result._tag, engine, detail))
        return yield* exitWith(result._tag === "Empty" ? 0 : 3)
      }

      const { mask, maskJson } = (yield* secretsOf(root)).forRecords()
      const outcomes = excerptsOf(root, query, result.hits, mask)
      const fault = outcomes.find((outcome) => outcome instanceof Fault)
      if (fault !== undefined) yield* warn(`a hit has no snippet: ${fault.message}`)
      const excerpts = outcomes.map((outcome) => (outcome instanceof Fault ? undefined : outcome))
      if (json) {
        const hits = result.hits.map((hit, index) => ({ ...hit, ...excerpts[index] }))
        return yield* print(JSON.stringify({ ...encoded, hits: maskJson(hits) }))
      }
      const described = result.hits.map((hit, index) => describeHit(maskJson(hit), excerpts[index]))
      yield* print([headline(`Found ${described.length}`, engine, ""), ...described].join("\n"))
    })
})
