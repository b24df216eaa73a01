import * as Effect from "effect/Effect"
import { registryOf } from "../../internal/pipeline/compile.js"
import { orInvalid } from "../../internal/pipeline/errors.js"
import * as Pipeline from "../../Pipeline.js"
import { type Command, makeCommand, type Option, text } from "./command.js"
import { mistake, oneLine, print } from "./output.js"

export const providers: Option<string | undefined> = text("DIR", "A folder of *.provider.json manifests.")

const describe = (capability: Omit<Pipeline.Capability, "evidence" | "run">): string => {
  const { name, description = "", args = [], optionalArgs = [], results = [] } = capability
  const signature = `${name}(${[...args, ...optionalArgs.map((arg) => `${arg}?`)].join(", ")})`
  return oneLine(`${signature}${results.length > 0 ? ` -> ${results.join(", ")}` : ""}  ${description}`)
}

export const capabilities: Command = makeCommand({
  description: "List what a pipeline can call.",
  options: { providers },
  run: ({ providers }) =>
    Effect.gen(function* () {
      const added = providers === undefined ? [] : yield* Pipeline.providers(providers)
      const registry = yield* orInvalid(() => registryOf(added))
      yield* print(Array.from(registry.values(), describe).join("\n"))
    }).pipe(Effect.catchTag("InvalidPipeline", ({ reason }) => mistake(reason)))
})
