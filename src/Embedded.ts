/**
 * The engine that judges and searches in this process, with no `pdks` installed.
 *
 * @since 0.1.0
 */
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type { Covenant } from "./Covenant.js"
import { deadlineIn, Expired, noDeadline } from "./internal/engine/runtime/deadline.js"
import { makeCovenantCheck } from "./internal/engine/judge/check.js"
import { makeMemorySearch } from "./internal/engine/search/command.js"
import { enterRoot } from "./internal/verbs/root.js"
import { type Engine, timedOut } from "./internal/verbs/protocol.js"
import { servicesOver } from "./internal/verbs/services.js"
import type { Memory } from "./Memory.js"
import { Unjudged } from "./Verdict.js"

/**
 * @since 0.1.0
 * @category models
 */
export interface Options {
  /**
   * For calls that set no deadline. The engine works on the calling thread, so only a deadline, and not an
   * interruption, stops a rule whose pattern backtracks without end.
   */
  readonly timeout?: Duration.DurationInput | undefined
  /** Write no telemetry, baseline or search log. Verdicts are the same. */
  readonly dryRun?: boolean | undefined
}

const makeEngine = (dryRun: boolean): Engine => {
  const check = makeCovenantCheck()
  const search = makeMemorySearch()
  return ({ root: givenRoot, args: [command, ...words], stdin, executable, timeout = Duration.infinity }) =>
    Effect.clockWith((clock) => {
      if (executable !== undefined) {
        const reason = `the embedded engine runs no executable: use NodePdks to run ${executable}`
        return Effect.fail(new Unjudged({ kind: "InvalidInput", reason }))
      }
      const root = enterRoot(givenRoot)
      if (typeof root !== "string") return Effect.fail(root)
      const deadline = Duration.isFinite(timeout) ? deadlineIn(Duration.toMillis(timeout)) : noDeadline
      const run = { root, env: process.env, now: () => clock.unsafeCurrentTimeMillis(), deadline, dryRun }
      try {
        deadline.check()
        return Effect.succeed(command === "memory" ? search(words, run) : check(words, stdin, run))
      } catch (error) {
        return error instanceof Expired ? Effect.fail(timedOut(timeout)) : Effect.die(error)
      }
    })
}

/**
 * Both services, with defaults for their calls.
 *
 * @since 0.1.0
 * @category layers
 */
export const layerWith = (options: Options): Layer.Layer<Covenant | Memory> =>
  Layer.syncContext(() => servicesOver(makeEngine(options.dryRun ?? false), options))

/**
 * Both services. Build it once: it keeps compiled configs and parsed documents while their bytes stay the same.
 *
 * @since 0.1.0
 * @category layers
 */
export const layer: Layer.Layer<Covenant | Memory> = layerWith({})
