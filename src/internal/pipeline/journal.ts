// The journal is a run's access to its log. It first replays the events of an earlier process, and then appends new
// ones.
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { digest } from "../replay/digest.js"
import { failedTo, ReplayLogError } from "../replay/error.js"
import { type LogEntry, type LogEvent, eventOf, type Roots } from "../replay/format.js"
import { ensureRegularFile } from "../replay/fileReader.js"
import type { Redactor } from "../replay/redact/redactor.js"
import { asHashes, lacksWholeText } from "../replay/redact/secrets.js"
import { relocate } from "../replay/roots.js"
import { type FileWriter, openFileWriter, unkeptWriter } from "../replay/fileWriter.js"
import { makeEventRedactor } from "./redacting.js"

type EventOf<Type> = Extract<LogEvent, { readonly type: Type }>

export interface Journal {
  readonly writer: FileWriter
  readonly isResumed: boolean
  /** Consumes and returns the earlier run's next event, if that has this type and step. */
  readonly recall: <Type extends LogEvent["type"]>(type: Type, step: number) => EventOf<Type> | undefined
  /** Appends an event. If an action depends on the event, it is synced to disk before this returns. */
  readonly record: (event: LogEvent) => Effect.Effect<void, ReplayLogError>
  /** The total running time of all processes that have worked on this run. */
  readonly elapsedMs: Effect.Effect<number>
}

interface Opening {
  readonly log: string | undefined
  readonly resume: boolean
  readonly start: EventOf<"start">
  readonly roots: Roots
  readonly redactor: Redactor
}

export const openJournal = ({
  log,
  resume,
  start,
  roots,
  redactor
}: Opening): Effect.Effect<Journal, ReplayLogError, Scope.Scope> =>
  Effect.gen(function* () {
    const mismatch = (why: string) => new ReplayLogError({ kind: "Mismatch", reason: `${log} ${why}` })
    const asLogged = makeEventRedactor(redactor, roots)
    const { inputs } = asLogged(start) as typeof start
    const history: Array<LogEvent> = []
    let recalled = 0
    let last: LogEntry | undefined
    let earlierMs = 0

    const inspect = (entry: LogEntry): ReplayLogError | undefined => {
      if (!resume) return mismatch("already holds entries: resume it, or name another log")
      if (last === undefined) {
        if (entry.type !== "start") return mismatch("is not the log of a pipeline")
        if (entry.pipeline !== start.pipeline) return mismatch("is the log of another pipeline")
        const isSame = digest(asHashes(entry.inputs, entry.context.roots)) === digest(asHashes(inputs, roots))
        if (!isSame || lacksWholeText(entry.inputs) !== lacksWholeText(inputs)) {
          return mismatch("is the log of a run with other inputs, or other files to redact")
        }
      } else if (entry.type === "end" ? entry.status === "Suspended" : "step" in entry) {
        history.push(relocate(eventOf(entry), entry.context.roots, roots))
      }
      last = entry
      earlierMs = entry.context.elapsedMs ?? earlierMs
      return undefined
    }

    if (log !== undefined && resume)
      yield* Effect.try({ try: () => ensureRegularFile(log), catch: failedTo(`read ${log}`) })
    const file = log === undefined ? unkeptWriter() : yield* openFileWriter(log, inspect)
    const writer: FileWriter = { ...file, append: (event, context) => file.append(asLogged(event), context) }
    const startedAt = yield* Clock.currentTimeMillis
    const elapsedMs = Effect.map(Clock.currentTimeMillis, (now) => earlierMs + now - startedAt)

    /** Resuming a run that can go no further must not change its log, so that its hash stays the same. */
    const repeatsEnding = (event: LogEvent): boolean =>
      last?.type === "end" &&
      last.hash === writer.hash() &&
      digest(eventOf(last), last.context.roots) === digest(event, roots)

    const record = Effect.fnUntraced(function* (given: LogEvent) {
      const event = asLogged(given)
      if (repeatsEnding(event)) return
      if (recalled < history.length) return yield* mismatch("holds steps that this pipeline does not take")
      yield* file.append(event, { roots, elapsedMs: yield* elapsedMs })
      if (event.type !== "step" && event.type !== "iteration") yield* writer.sync
    })

    const recall: Journal["recall"] = <Type extends LogEvent["type"]>(type: Type, step: number) => {
      const next = history[recalled]
      if (next?.type !== type || !("step" in next) || next.step !== step) return undefined
      recalled++
      return next as EventOf<Type>
    }

    if (last === undefined) yield* record(start)
    return { writer, isResumed: history.length > 0, recall, record, elapsedMs }
  })
