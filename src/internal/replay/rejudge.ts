import type { FileSystem } from "@effect/platform/FileSystem"
import type { Path } from "@effect/platform/Path"
import * as Schema from "@effect/schema/Schema"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { checkChangeSet, checkCovenant, type Covenant, type Options, verdict } from "../../Covenant.js"
import { Unjudged, Verdict } from "../../Verdict.js"
import type { ReplayLogError } from "./error.js"
import type { CheckRequest, Entry } from "./format.js"
import { atStart, readEntries } from "./reader.js"
import { relocate, rootsOf } from "./roots.js"

/**
 * One recorded check, judged again.
 *
 * @since 0.1.0
 * @category models
 */
export interface Rejudged {
  /** Its place in the log, counted from 1. */
  readonly entry: number
  /** For people: the first tool call with its path or command, or `diff`. */
  readonly subject: string
  readonly recorded: Verdict
  readonly current: Verdict
}

const decodeVerdict = Schema.decodeSync(Verdict)

const subjectOf = (request: CheckRequest): string => {
  if (!("input" in request)) return "diff"
  const [call] = request.input.toolCalls
  if (call === undefined) return "no tool call"
  const target = call.fileChange?.path ?? Object.values(call.args ?? {}).find((arg) => typeof arg === "string")
  return target === undefined ? call.name : `${call.name} ${target}`
}

export const rejudgeEntries = (
  path: string,
  { repoRoot, configLayer: givenLayer }: Pick<Options, "repoRoot" | "configLayer">
): Stream.Stream<Rejudged, ReplayLogError | Unjudged, Covenant | FileSystem | Path> =>
  Stream.unwrap(
    Effect.gen(function* () {
      const roots = yield* rootsOf(repoRoot)
      // A config that does not load blocks everything, which would pass for "still Blocked".
      const ensureLoads = yield* Effect.cachedFunction((configLayer: string | undefined) =>
        Effect.catchTag(checkChangeSet({ repoRoot, configLayer, diff: "" }), "Blocked", ({ reason }) =>
          Effect.fail(new Unjudged({ kind: "InvalidInput", reason }))
        )
      )
      yield* ensureLoads(givenLayer)

      const rejudge = Effect.fnUntraced(function* (entry: Entry & { type: "check" }, index: number) {
        const { request, outcome } = relocate(entry, entry.context.roots, roots)
        const options = { repoRoot, enforce: request.enforce, configLayer: givenLayer ?? request.configLayer }
        yield* ensureLoads(options.configLayer)
        const current = yield* verdict(
          "input" in request
            ? checkCovenant({ ...options, input: request.input })
            : checkChangeSet({
                ...options,
                diff: "diff" in request ? request.diff : Buffer.from(request.diffBase64url, "base64url")
              })
        )
        return [{ entry: index + 1, subject: subjectOf(request), recorded: decodeVerdict(outcome), current }]
      })

      return readEntries(path, atStart()).pipe(
        Stream.zipWithIndex,
        Stream.mapConcatEffect(([entry, index]) =>
          entry.type === "check" ? rejudge(entry, index) : Effect.succeed([])
        )
      )
    })
  )
