import * as Schema from "@effect/schema/Schema"
import * as Effect from "effect/Effect"
import { secretsOf } from "../../internal/workspace/steps/secrets.js"
import * as MemorySection from "../../MemorySection.js"
import { isUnavailable, Unavailable } from "../../Verdict.js"
import { makeCommand, type PlainCommand, toggle } from "./command.js"
import { engineOptions, root } from "./engine.js"
import { exitWith, inline, mistake, print } from "./output.js"

export const show: PlainCommand = makeCommand({
  description:
    "Print a section of the memory, by an id that search gave.\n" +
    "It reads the file itself, so the engine makes no difference. A document's id gives the whole document.",
  operands: ["<ID>"],
  options: { root, ...engineOptions, json: toggle("Print the section as one line of JSON.") },
  run: ({ json, root, timeout }, [id]) =>
    Effect.gen(function* () {
      const found = yield* Effect.merge(MemorySection.read({ root, id: id!, timeout: timeout * 1000 }))
      if (isUnavailable(found)) {
        if (!json) return yield* mistake(found.reason)
        yield* print(JSON.stringify(Schema.encodeSync(Unavailable)(found)))
        return yield* exitWith(3)
      }
      const section = (yield* secretsOf(root)).forRecords().maskJson(found)
      const { endLine, path, startLine, text } = section
      yield* print(json ? JSON.stringify(section) : `${inline(path)}:${startLine}-${endLine}\n\n${text}`)
    })
})
