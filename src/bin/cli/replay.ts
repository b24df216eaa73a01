import * as Effect from "effect/Effect"
import * as Embedded from "../../Embedded.js"
import { listChanges } from "../../internal/replay/changes.js"
import * as ReplayLog from "../../ReplayLog.js"
import { choice, type Command, makeCommand, text, toggle } from "./command.js"
import { configLayer, root, timeout } from "./engine.js"
import { exitWith, mistake, oneLine, print, Stop } from "./output.js"

export const replay: Command = makeCommand({
  description:
    "Verify a replay log, or judge it again.\nThe exit status is 1 if the log is broken, and 2 if a verdict has changed.",
  operands: ["<LOG>"],
  options: {
    expect: text("HASH", "The hash that the log must end with. This detects entries that were removed from its end."),
    rejudge: toggle("Judge the recorded requests again under today's config, and list what would change."),
    root,
    configLayer,
    engine: choice(
      ["auto", "pdks", "embedded"],
      "Only the embedded engine can rejudge without writing to the project."
    ),
    timeout
  },
  run: ({ expect, rejudge, root: repoRoot, configLayer, engine, timeout }, [path = ""]) =>
    Effect.gen(function* () {
      if (configLayer !== undefined && !rejudge) return yield* mistake("--config-layer needs --rejudge")
      if (rejudge && engine === "pdks") {
        return yield* mistake("--rejudge cannot use pdks, which would rewrite the baseline; use --engine embedded")
      }
      if (expect !== undefined && !/^[0-9a-f]{64}$/i.test(expect)) {
        return yield* mistake("--expect needs a hash of 64 hexadecimal digits")
      }
      const { entries, hash, tornBytes } = yield* ReplayLog.verify({ path, expect })
      yield* print(`entries: ${entries}\nreplay_log_hash: ${hash}`)
      if (tornBytes > 0)
        yield* print(`torn: ${tornBytes} bytes after the last whole entry; the next writer removes them`)
      if (!rejudge) return

      const counts = yield* listChanges(ReplayLog.rejudge({ path, repoRoot, configLayer }), (lines) =>
        print(lines.map(oneLine).join("\n  "))
      ).pipe(Effect.provide(Embedded.layerWith({ dryRun: true, timeout: timeout * 1000 })))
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
})
