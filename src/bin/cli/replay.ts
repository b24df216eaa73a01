import * as Args from "@effect/cli/Args"
import * as Command from "@effect/cli/Command"
import * as Options from "@effect/cli/Options"
import * as Effect from "effect/Effect"
import * as Embedded from "../../Embedded.js"
import { optionalText, root, timeout } from "./engine.js"
import { configLayer } from "./judging.js"
import { exitWith, mistake, oneLine, print, Stop } from "./output.js"

export const replay = Command.make(
  "replay",
  {
    path: Args.text({ name: "LOG" }).pipe(Args.withDescription("A replay log.")),
    expect: optionalText("expect", "HASH", "The hash that the log must end with. It catches a cut tail."),
    rejudge: Options.boolean("rejudge").pipe(
      Options.withDescription("Judge the recorded requests again under today's config, and list what would change.")
    ),
    repoRoot: root,
    configLayer,
    engine: Options.choice("engine", ["auto", "pdks", "embedded"]).pipe(
      Options.withDescription("Only the embedded engine can rejudge without writing to the project."),
      Options.withDefault("auto")
    ),
    timeout
  },
  ({ path, expect, rejudge, repoRoot, configLayer, engine, timeout }) =>
    Effect.gen(function* () {
      if (configLayer !== undefined && !rejudge) return yield* mistake("--config-layer needs --rejudge")
      if (rejudge && engine === "pdks") {
        return yield* mistake("--rejudge cannot use pdks, which would rewrite the baseline; use --engine embedded")
      }
      if (expect !== undefined && !/^[0-9a-f]{64}$/i.test(expect)) {
        return yield* mistake("--expect needs a hash of 64 hexadecimal digits")
      }
      const ReplayLog = yield* Effect.promise(() => import("../../ReplayLog.js"))
      const { entries, hash, tornBytes } = yield* ReplayLog.verify({ path, expect })
      yield* print(`entries: ${entries}\nreplay_log_hash: ${hash}`)
      if (tornBytes > 0)
        yield* print(`torn: ${tornBytes} bytes after the last whole entry; the next writer removes them`)
      if (!rejudge) return

      const { listChanges } = yield* Effect.promise(() => import("../../internal/replay/changes.js"))
      const counts = yield* listChanges(ReplayLog.rejudge({ path, repoRoot, configLayer }), (lines) =>
        print(lines.map(oneLine).join("\n  "))
      ).pipe(Effect.provide(Embedded.layerWith({ dryRun: true, timeout })))
      const totals = Object.entries(counts).map(([kind, count]) => `${count} ${kind}`)
      yield* print(`rejudged (engine: embedded): ${totals.join(", ")}`)
      yield* exitWith(counts.changed > 0 ? 2 : counts.unjudged > 0 ? 3 : 0)
    }).pipe(
      Effect.catchTags({
        Unjudged: ({ reason }) => mistake(`cannot rejudge: ${reason}`),
        ReplayLogError: ({ kind, reason }) =>
          Effect.fail(new Stop({ status: kind === "Broken" || kind === "Mismatch" ? 1 : 3, complaint: reason }))
      })
    )
).pipe(Command.withDescription("Verify a replay log, or judge it again. Exit 1 broken, 2 changed."))
