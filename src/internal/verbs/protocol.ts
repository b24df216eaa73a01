// The contract with pdks: what is asked, and what an answer means. Every engine goes through it.
import * as ParseResult from "@effect/schema/ParseResult"
import * as Schema from "@effect/schema/Schema"
import * as Arr from "effect/Array"
import * as Cause from "effect/Cause"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type { CovenantInput } from "../../CovenantInput.js"
import { Blocked, Empty, Found, Hit, Unavailable, Unjudged, Upheld } from "../../Verdict.js"
import { describeIssue } from "./issues.js"
import { isTooDeep, tooDeep, tooLarge } from "./jsonSafety.js"
import { maxBytes } from "../core/limits.js"
import type { CheckRequest, SearchRequest } from "./requests.js"

interface Invocation {
  readonly root: string
  readonly args: ReadonlyArray<string>
  /** An input stays a value, so that an engine in this process need not print and parse it. */
  readonly stdin: string | Uint8Array | CovenantInput
  readonly executable: string | undefined
  readonly timeout: Duration.Duration | undefined
}

interface Reply {
  readonly status: number | null
  readonly signal?: string | undefined
  readonly stdout: string | Uint8Array
  readonly stderr: string | Uint8Array
}

export type Engine = (invocation: Invocation) => Effect.Effect<Reply, Unjudged>

export const SearchOutput = Schema.Struct(
  { results: Schema.Array(Hit) },
  Schema.Record({ key: Schema.String, value: Schema.Unknown })
)

export const timedOut = (timeout: Duration.Duration): Unjudged =>
  new Unjudged({ kind: "Timeout", reason: `no answer within the deadline of ${Duration.format(timeout)}` })

export const crashed = (defect: unknown): Unjudged =>
  new Unjudged({
    kind: "Spawn",
    reason: `the engine crashed: ${defect instanceof Error ? defect.message : Cause.pretty(Cause.die(defect))}`
  })

export const unavailable = ({ kind, reason }: Unjudged): Unavailable => new Unavailable({ kind, reason })

const lenientUtf8 = new TextDecoder("utf-8", { ignoreBOM: true })
const strictUtf8 = new TextDecoder("utf-8", { ignoreBOM: true, fatal: true })

const textOf = (data: string | Uint8Array, decoder = lenientUtf8): string =>
  typeof data === "string" ? data : decoder.decode(data)

const ending = ({ status, signal }: Reply): string =>
  status === null ? `pdks was killed by ${signal ?? "a signal"}` : `pdks exited with status ${status}`

const failure = (reply: Reply, printed: string): Unjudged =>
  new Unjudged({ kind: reply.status === null ? "Signal" : "Status", reason: printed || ending(reply) })

const ask = (engine: Engine, invocation: Invocation): Effect.Effect<Reply, Unjudged> =>
  Effect.filterOrFail(
    engine(invocation),
    ({ stdout, stderr }) => stdout.length + stderr.length <= maxBytes,
    () => tooLarge("the output")
  )

// The usual answer, built once: a schema class's constructor is slow.
const upheldInSilence = Effect.succeed(new Upheld({ advisories: "" }))

const toVerdict = (reply: Reply): Effect.Effect<Upheld, Blocked | Unjudged> => {
  const stderr = reply.stderr.length === 0 ? "" : textOf(reply.stderr)
  if (reply.status === 0) return stderr === "" ? upheldInSilence : Effect.succeed(new Upheld({ advisories: stderr }))
  return Effect.fail(reply.status === 2 ? new Blocked({ reason: stderr || ending(reply) }) : failure(reply, stderr))
}

export const checkWith =
  (engine: Engine) =>
  (request: CheckRequest): Effect.Effect<Upheld, Blocked | Unjudged> => {
    const { repoRoot, enforce, configLayer, telemetryPath, executable, timeout } = request
    const args =
      "diff" in request
        ? ["covenant", "check", "--diff", "--enforce", enforce]
        : ["covenant", "check", "--enforce", enforce, "--unattended"]
    if (configLayer !== undefined) args.push("--config-layer", configLayer)
    if (telemetryPath !== undefined) args.push("--telemetry-path", telemetryPath)
    const stdin = "diff" in request ? request.diff : request.input
    return Effect.flatMap(ask(engine, { root: repoRoot, args, stdin, executable, timeout }), toVerdict)
  }

const decodeSearchOutput = ParseResult.decodeUnknownEither(SearchOutput)

const toSearchResult = (reply: Reply): Either.Either<Found | Empty, Unjudged> => {
  const printed = (): string =>
    [reply.stderr, reply.stdout]
      .map((data) => textOf(data))
      .filter(Boolean)
      .join("\n")
  const unreadable = (cause: string): Unjudged =>
    new Unjudged({ kind: "InvalidOutput", reason: `the search output is unreadable (${cause}): ${printed()}` })
  if (reply.status !== 0) return Either.left(failure(reply, printed()))
  return Either.gen(function* () {
    const json = yield* Either.try({
      try: (): unknown => JSON.parse(textOf(reply.stdout, strictUtf8)),
      catch: (error) => unreadable((error as Error).message)
    })
    if (isTooDeep(json)) return yield* Either.left(tooDeep("the output"))
    const { results } = yield* Either.mapLeft(decodeSearchOutput(json), (issue) =>
      unreadable(describeIssue("output", issue))
    )
    return Arr.isNonEmptyReadonlyArray(results) ? new Found({ hits: results }) : new Empty()
  })
}

export const searchWith =
  (engine: Engine) =>
  ({ root, query, limit, executable, timeout }: SearchRequest): Effect.Effect<Found | Empty, Unavailable> => {
    // pdks has no `--` terminator, but a leading space keeps a query from being read as a flag.
    const args = ["memory", "search", query.startsWith("--") ? ` ${query}` : query, "--json"]
    if (limit !== undefined) args.push("--limit", String(limit))
    return ask(engine, { root, args, stdin: "", executable, timeout }).pipe(
      Effect.flatMap(toSearchResult),
      Effect.mapError(unavailable)
    )
  }
