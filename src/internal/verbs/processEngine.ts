import * as Path from "@effect/platform/Path"
import * as Effect from "effect/Effect"
import { ExecutableResolver } from "../../ExecutableResolver.js"
import { Spawner } from "../../Spawner.js"
import { exchange } from "./exchange.js"
import { toBytes, tooLarge } from "./jsonSafety.js"
import { maxBytes } from "../core/limits.js"
import type { Engine } from "./protocol.js"

/** The engine that runs one `pdks` process per call. */
export const processEngine: Effect.Effect<Engine, never, ExecutableResolver | Spawner> = Effect.map(
  Effect.all([ExecutableResolver, Spawner, Effect.provide(Path.Path, Path.layer)]),
  ([resolver, spawner, path]): Engine =>
    ({ root, args, stdin, executable, timeout }) => {
      const bytes = toBytes(typeof stdin === "string" || stdin instanceof Uint8Array ? stdin : JSON.stringify(stdin))
      // JSON's escapes can take an input past the limit.
      if (bytes.length > maxBytes) return Effect.fail(tooLarge("input"))
      return Effect.flatMap(resolver.resolve(executable), (command) =>
        exchange(spawner, { command, args, cwd: path.resolve(root), stdin: bytes }, timeout)
      )
    }
)
