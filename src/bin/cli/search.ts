import * as Args from "@effect/cli/Args"
import * as Command from "@effect/cli/Command"
import * as Schema from "@effect/schema/Schema"
import * as Effect from "effect/Effect"
import { memorySearch } from "../../Memory.js"
import { type Hit, SearchResult } from "../../Verdict.js"
import { engine, json, optionalNumber, root } from "./engine.js"
import { headline } from "./judging.js"
import { exitWith, oneLine, print } from "./output.js"

const describeHit = ({ id, docTitle, sectionTitle, status, trust, stale, supersededBy }: Hit): string => {
  const notes = [status, trust, ...(stale ? ["stale"] : []), ...supersededBy.map((newer) => `superseded by ${newer}`)]
  return oneLine(`${id}  ${[docTitle, sectionTitle].filter(Boolean).join(" › ")}  (${notes.join(", ")})`)
}

export const search = Command.make(
  "search",
  {
    words: Args.text({ name: "QUERY" }).pipe(Args.withDescription("The words to look for."), Args.atLeast(1)),
    limit: optionalNumber("limit", "N", "The most hits; 20 by default.", {
      pattern: /^[1-9]\d*$/,
      words: "a positive whole number"
    }),
    root,
    engine,
    json
  },
  Effect.fnUntraced(function* ({ words, limit, root, engine, json }) {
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
).pipe(Command.withDescription("Search the project's Markdown memory."))
