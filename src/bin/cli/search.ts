import * as Schema from "@effect/schema/Schema"
import * as Effect from "effect/Effect"
import { memorySearch } from "../../Memory.js"
import { type Hit, SearchResult } from "../../Verdict.js"
import { type Command, makeCommand, number } from "./command.js"
import { chooseEngine, engineOptions, json, root } from "./engine.js"
import { headline } from "./report/text.js"
import { exitWith, oneLine, print } from "./output.js"

const describeHit = ({ id, docTitle, sectionTitle, status, trust, stale, supersededBy }: Hit): string => {
  const notes = [status, trust, ...(stale ? ["stale"] : []), ...supersededBy.map((newer) => `superseded by ${newer}`)]
  return oneLine(`${id}  ${[docTitle, sectionTitle].filter(Boolean).join(" › ")}  (${notes.join(", ")})`)
}

export const search: Command = makeCommand({
  description: "Search the project's Markdown memory.",
  operands: ["<QUERY...>"],
  options: {
    limit: number("N", "The most hits; 20 by default.", { pattern: /^[1-9]\d*$/, words: "a positive whole number" }),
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
      if (json) yield* print(JSON.stringify({ ...Schema.encodeSync(SearchResult)(result), engine: engine.name }))
      else if (result._tag === "Found") {
        yield* print([headline(`Found ${result.hits.length}`, engine, ""), ...result.hits.map(describeHit)].join("\n"))
      } else yield* print(headline(result._tag, engine, result._tag === "Empty" ? "no section matches" : result.reason))
      yield* exitWith(result._tag === "Unavailable" ? 3 : 0)
    })
})
