// A run's view of its log: first what an earlier process did, then what this one adds.
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { digest } from "../replay/digest.js"
import { failedTo, ReplayLogError } from "../replay/error.js"
import { type Entry, type Event, eventOf, type Roots } from "../replay/format.js"
import { ensureRegularFile } from "../replay/fileReader.js"
import { relocate } from "../replay/roots.js"
import { type FileWriter, openFileWriter, unkeptWriter } from "../replay/fileWriter.js"
import { makeRedactor } from "./redacting.js"

type EventOf<Type> = Extract<Event, { readonly type: Type }>

export interface Journal {
  readonly writer: FileWriter
  readonly isResumed: boolean
  /** Takes the next event of the earlier run, if it is of this type and step. */
  readonly recall: <Type extends Event["type"]>(type: Type, step: number) => EventOf<Type> | undefined
  /** Appends an event. One that an action depends on is on the disk before this ends. */
  readonly record: (event: Event) => Effect.Effect<void, ReplayLogError>
  /** Running time, over every process that has worked on this run. */
  readonly elapsedMs: Effect.Effect<number>
}

interface Opening {
  readonly log: string | undefined
  readonly resume: boolean
  readonly start: EventOf<"start">
  readonly roots: Roots
  readonly redact: ReadonlyArray<string> | undefined
}

export const openJournal = ({
  log,
  resume,
  start,
  roots,
  redact
}: Opening): Effect.Effect<Journal, ReplayLogError, Scope.Scope> =>
  Effect.gen(function* () {
    const mismatch = (why: string) => new ReplayLogError({ kind: "Mismatch", reason: `${log} ${why}` })
    const asLogged = makeRedactor(redact, roots)
    const { inputs } = asLogged(start) as typeof start
    const history: Array<Event> = []
    let recalled = 0
    let last: Entry | undefined
    let earlierMs = 0

    const inspect = (entry: Entry): ReplayLogError | undefined => {
      if (!resume) return mismatch("already holds entries: resume it, or name another log")
      if (last === undefined) {
        if (entry.type !== "start") return mismatch("is not the log of a pipeline")
        if (entry.pipeline !== start.pipeline) return mismatch("is the log of another pipeline")
        if (digest(entry.inputs, entry.context.roots) !== digest(inputs, roots)) {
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

    /** Resuming a run that can go no further leaves its log, and so its hash, as they are. */
    const repeatsEnding = (event: Event): boolean =>
      last?.type === "end" &&
      last.hash === writer.hash() &&
      digest(eventOf(last), last.context.roots) === digest(event, roots)

    const record = Effect.fnUntraced(function* (given: Event) {
      const event = asLogged(given)
      if (repeatsEnding(event)) return
      if (recalled < history.length) return yield* mismatch("holds steps that this pipeline does not take")
      yield* file.append(event, { roots, elapsedMs: yield* elapsedMs })
      if (event.type !== "step" && event.type !== "iteration") yield* writer.sync
    })

    const recall: Journal["recall"] = <Type extends Event["type"]>(type: Type, step: number) => {
      const next = history[recalled]
      if (next?.type !== type || !("step" in next) || next.step !== step) return undefined
      recalled++
      return next as EventOf<Type>
    }

    if (last === undefined) yield* record(start)
    return { writer, isResumed: history.length > 0, recall, record, elapsedMs }
  })
