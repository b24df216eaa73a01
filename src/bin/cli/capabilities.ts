import * as Command from "@effect/cli/Command"
import * as Effect from "effect/Effect"
import type { Capability } from "../../Pipeline.js"
import { optionalText } from "./engine.js"
import { mistake, oneLine, print } from "./output.js"

export const providers = optionalText("providers", "DIR", "A folder of *.provider.json manifests.")

const describe = (capability: Omit<Capability, "evidence" | "run">): string => {
  const { name, description = "", args = [], optionalArgs = [], results = [] } = capability
  const signature = `${name}(${[...args, ...optionalArgs.map((arg) => `${arg}?`)].join(", ")})`
  return oneLine(`${signature}${results.length > 0 ? ` -> ${results.join(", ")}` : ""}  ${description}`)
}

export const capabilities = Command.make("capabilities", { providers }, ({ providers }) =>
  Effect.gen(function* () {
    const Pipeline = yield* Effect.promise(() => import("../../Pipeline.js"))
    const { registryOf } = yield* Effect.promise(() => import("../../internal/pipeline/compile.js"))
    const added = providers === undefined ? [] : yield* Pipeline.providers(providers)
    const registry = yield* Effect.catchAll(registryOf(added), mistake)
    yield* print(Array.from(registry.values(), describe).join("\n"))
  }).pipe(Effect.catchTag("InvalidPipeline", ({ reason }) => mistake(reason)))
).pipe(Command.withDescription("List what a pipeline can call."))
