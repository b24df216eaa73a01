// Effect 4's names for what the shared source uses. Anything that needs more than a new name gets an adapter.

/** Renamed import paths. A module that exists only in `adapters/` is written as `adapters/NAME`. */
export const modules = [
  [/^@effect\/platform\/Error$/, "effect/PlatformError"],
  [/^@effect\/schema\/(AST|ArrayFormatter|JSONSchema|ParseResult)$/, "adapters/Parsing"],
  [/^@effect\/(platform|schema)\b(?!-)/, "effect"],
  [/^@effect\/(ai|sql|workflow)\b(?!-)/, "effect/$1"],
  [/^effect\/ConfigError$/, "effect/Config"],
  [/^effect\/Either$/, "adapters/Either"],
  [/^effect\/Metric(Boundaries|Key)$/, "adapters/MetricKey"],
  [/^effect\/(FiberId|Runtime)$/, "effect/Effect"]
]

/** Renamed members of modules, followed by renamed methods, which start with a dot. */
export const members = {
  "Arr.isNonEmptyReadonlyArray": "Arr.isReadonlyArrayNonEmpty",
  "Cause.failureOption": "Cause.findErrorOption",
  "Cause.isInterruptedOnly": "Cause.hasInterruptsOnly",
  "Cause.isUnknownException": "Cause.isUnknownError",
  "Config.Config.Wrap": "Config.Wrap",
  "Config.duration": "Config.Duration",
  "Config.redacted": "Config.Redacted",
  "Config.string": "Config.String",
  "Deferred.unsafeDone": "Deferred.doneUnsafe",
  "Deferred.unsafeMake": "Deferred.makeUnsafe",
  "Duration.DurationInput": "Duration.Input",
  "Effect.async": "Effect.callback",
  "Effect.catchAll": "Effect.catch",
  "Effect.catchAllCause": "Effect.catchCause",
  "Effect.catchAllDefect": "Effect.catchDefect",
  "Effect.runtime": "Effect.context",
  "Effect.tapErrorCause": "Effect.tapCause",
  "Effect.yieldNow()": "Effect.yieldNow",
  "Effect.zipRight": "Effect.andThen",
  "Exit.isInterrupted": "Exit.hasInterrupts",
  "FiberId.none": "",
  "Fiber.RuntimeFiber": "Fiber.Fiber",
  "Layer.scoped": "Layer.effect",
  "Layer.scopedContext": "Layer.effectContext",
  "Layer.unwrapEffect": "Layer.unwrap",
  "Metric.Metric.Counter": "Metric.Counter",
  "Metric.fromMetricKey": "",
  NodeContext: "NodeServices",
  "Predicate.isObject": "Predicate.isObjectKeyword",
  "Predicate.isRecord": "Predicate.isObject",
  "Runtime.runPromise": "Runtime.runPromiseWith",
  "Runtime.runPromiseExit": "Runtime.runPromiseExitWith",
  "Schema.Schema": "Schema.Codec",
  "Schema.Schema.All": "Schema.Top",
  "Schema.Schema.Any": "Schema.Top",
  "Schema.encodedSchema": "Schema.toEncoded",
  "Scope.extend": "Scope.provide",
  "Stream.flattenIterables": "Stream.flattenIterable",
  "Stream.repeatEffect": "Stream.fromEffectRepeat",
  ".annotations": ".annotate",
  ".unsafeCurrentTimeMillis": ".currentTimeMillisUnsafe",
  ".unsafeCurrentTimeNanos": ".currentTimeNanosUnsafe"
}

/** Edits for the few files whose types, literals or examples differ. The build fails if an edit no longer matches. */
export const edits = {
  "EffectAi.ts": [
    [/(Config\["failure"\])\["Context"\]/, '$1["DecodingServices"], $1["EncodingServices"]'],
    [/parameters: (\{ command.*?\})/, "parameters: Schema.Struct($1)"],
    [/`chat\.history`/, "`Ref.get(chat.history)`"]
  ],
  "GuardedActivity.ts": [
    [/Workflow\.make\(\{\n.* name: ("\w+"),/, "Workflow.make($1, {"],
    [/Schedule\.intersect\((.*)\)/, "Schedule.max([$1])"]
  ],
  "internal/hosts/effectAi/schemas.ts": [
    [/parameters: (\{.*\})/g, "parameters: Schema.Struct($1)"],
    [/^import \{ Union \}.*\n/m, ""],
    [/ Union\(/g, " Schema.Union("]
  ],
  "internal/pipeline/documents.ts": [[/\(\) => \(\{ message: (.*), override: true \}\)/, "$1"]]
}

/** The executables come bundled from the Effect 3 build, and so do the files in `schema/`. */
export const leftOut = /^(bin\/|effect4\/|internal\/replay\/schema\.ts$)/
