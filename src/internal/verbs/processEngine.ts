import * as Path from "@effect/platform/Path"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { ExecutableResolver } from "../../ExecutableResolver.js"
import { Spawner } from "../../Spawner.js"
import type { Unjudged } from "../../Verdict.js"
import { toBytes } from "../core/json.js"
import { maxBytes } from "../core/limits.js"
import type { CheckOutcome } from "../core/outcome.js"
import { printCheckArguments } from "../pdks/checkArguments.js"
import { readCheckOutcome, readHits } from "../pdks/reply.js"
import { printSearchArguments } from "../pdks/searchArguments.js"
import type { Engine } from "./engine.js"
import { exchange } from "./exchange.js"
import { invalidInput, tooLarge, unavailable } from "./failures.js"
import { toSearchResult, toVerdict } from "./outcomes.js"
import type { CheckRequest, SearchRequest } from "./requests.js"

const cannotReadVersion = (path: string): string =>
  `a rule reads ${path}, which on disk differs from the version being judged, and pdks reads only the disk: ` +
  "stage or stash that change, check that commit out, or use the embedded engine"

type PdksCall = Effect.Effect<CheckOutcome, Unjudged>

export type AroundPdks = (request: CheckRequest, ask: PdksCall) => PdksCall

/**
 * Applies `adapters.effect` rules and masks secrets, which pdks does not do. This needs the real file system, so Node's
 * spawner provides it and a scripted spawner does not.
 */
export class BesidePdks extends Context.Tag("polydeukes-effect/BesidePdks")<BesidePdks, AroundPdks>() {}

/** The engine that runs one `pdks` process per call. */
export const processEngine: Effect.Effect<Engine, never, ExecutableResolver | Spawner> = Effect.map(
  Effect.all([ExecutableResolver, Spawner, Effect.provide(Path.Path, Path.layer), Effect.serviceOption(BesidePdks)]),
  ([resolver, spawner, path, beside]): Engine => {
    const run = (root: string, args: Array<string>, stdin: Uint8Array, call: CheckRequest | SearchRequest) =>
      resolver.resolve(call.executable).pipe(
        Effect.flatMap((command) => exchange(spawner, { command, args, cwd: path.resolve(root), stdin }, call.timeout)),
        Effect.filterOrFail(
          ({ stdout, stderr }) => stdout.length + stderr.length <= maxBytes,
          () => tooLarge("the output")
        )
      )

    return {
      check: (request) => {
        const isDiff = "diff" in request
        const [otherVersion] = isDiff ? Object.keys(request.files ?? {}) : []
        if (otherVersion !== undefined) return Effect.fail(invalidInput(cannotReadVersion(otherVersion)))
        const stdin = toBytes(isDiff ? request.diff : JSON.stringify(request.input))
        // JSON's escapes can take an input past the limit.
        if (stdin.length > maxBytes) return Effect.fail(tooLarge("input"))
        const args = printCheckArguments(isDiff ? "diff" : "input", request)
        const ask = Effect.map(run(request.repoRoot, args, stdin, request), (reply) =>
          readCheckOutcome(reply, request.enforce, path.resolve(request.repoRoot))
        )
        return Effect.flatMap(Option.isSome(beside) ? Effect.suspend(() => beside.value(request, ask)) : ask, toVerdict)
      },
      search: (request) =>
        run(request.root, printSearchArguments(request), new Uint8Array(), request).pipe(
          Effect.flatMap((reply) => toSearchResult(readHits(reply))),
          Effect.mapError(unavailable)
        )
    }
  }
)
