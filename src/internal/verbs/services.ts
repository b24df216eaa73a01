import * as Context from "effect/Context"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { Covenant } from "../../Covenant.js"
import { Memory } from "../../Memory.js"
import { checkWith, type Engine, searchWith } from "./protocol.js"
import { parseTimeout } from "./requests.js"

interface Defaults {
  readonly executable?: string | undefined
  readonly timeout?: Duration.DurationInput | undefined
}

/** Both services over one engine. A call's own options win over the defaults. */
export const servicesOver = (engine: Engine, defaults: Defaults = {}): Context.Context<Covenant | Memory> => {
  const defaultTimeout = parseTimeout(defaults.timeout)
  const withDefaults: Engine = (call) =>
    Effect.flatMap(defaultTimeout, (timeout) =>
      engine({ ...call, executable: call.executable ?? defaults.executable, timeout: call.timeout ?? timeout })
    )
  return Context.make(Covenant, { check: checkWith(withDefaults) }).pipe(
    Context.add(Memory, { search: searchWith(withDefaults) })
  )
}
