// Tells at once whether any of many files has changed. Linux queues a watch's event before the write returns, but
// Node reads that queue only between turns of an event loop, and the engine never waits for one. So a worker thread
// holds the watches, and the engine asks it to take a turn.
import { Worker } from "node:worker_threads"

export interface FileWatch {
  /** Every file is being watched, and no change has been seen so far. */
  readonly isOn: () => boolean
  /** It saw a change or was given up, and another may be started. One that could not start has not ended. */
  readonly hasEnded: () => boolean
  /** True only if no file has changed between the start of the watch and this call. */
  readonly isQuiet: () => boolean
  readonly stop: () => void
}

// The places in a watch's shared memory, and the values of the first. It starts at 0.
const [state, answered] = [0, 1]
const [on, ended, refused] = [1, 2, 3]

// ext4, XFS, Btrfs, tmpfs, overlayfs, ZFS and F2FS. Others, such as network disks, can change with no event.
const localFileSystems = [0xef53, 0x58465342, 0x9123683e, 0x01021994, 0x794c7630, 0x2fc12fc1, 0xf2f52010]

const mostWatches = 4
const idleMs = 60_000
const longestWaitMs = 10

// Text rather than a file, so that it is still there in a bundled application.
const workerSource = `
const { statfsSync, watch } = require("node:fs")
const { parentPort } = require("node:worker_threads")
const watches = new Map()
const end = (id, why = ${ended}) => {
  if (!watches.has(id)) return
  const { shared, watchers } = watches.get(id)
  Atomics.store(shared, ${state}, why)
  watches.delete(id)
  for (const watcher of watchers) watcher.close()
}
const start = (id, paths, shared) => {
  if (watches.size === ${mostWatches}) end(watches.keys().next().value)
  const watchers = []
  watches.set(id, { shared, watchers })
  try {
    for (const path of paths) {
      if (![${localFileSystems}].includes(statfsSync(path).type)) return end(id, ${refused})
      watchers.push(watch(path, () => end(id)).on("error", () => end(id)))
    }
    Atomics.store(shared, ${state}, ${on})
  } catch {
    end(id, ${refused})
  }
}
const answer = (shared, question) => {
  Atomics.store(shared, ${answered}, question)
  Atomics.notify(shared, ${answered})
}
const idle = setTimeout(() => {
  for (const id of watches.keys()) end(id)
  parentPort.close()
}, ${idleMs})
parentPort.on("message", ({ id, paths, shared, question }) => {
  idle.refresh()
  if (paths) start(id, paths, shared)
  else if (!question) end(id)
  else if (watches.has(id)) {
    // Between two immediates, the loop reads every event that was queued before the question.
    const asked = watches.get(id).shared
    setImmediate(() => setImmediate(answer, asked, question))
  }
})`

let sharedWorker: Worker | undefined
let lastId = 0

const startWorker = (): Worker | undefined => {
  if (process.platform !== "linux" || "bun" in process.versions || "deno" in process.versions) return undefined
  try {
    const worker = new Worker(workerSource, { eval: true, execArgv: [], env: {} })
    // A worker that fails answers no question, and the files are then looked at one by one.
    worker.on("error", () => {}).on("exit", () => (sharedWorker = undefined))
    worker.unref()
    return worker
  } catch {
    // As above, where threads are not allowed.
    return undefined
  }
}

/** `undefined` where the system cannot promise to tell of every change. */
export const watchFiles = (paths: ReadonlyArray<string>): FileWatch | undefined => {
  const worker = (sharedWorker ??= startWorker())
  if (worker === undefined) return undefined
  const id = ++lastId
  const shared = new Int32Array(new SharedArrayBuffer(8))
  const send = (message: object): void => worker.postMessage({ id, ...message }, [])
  send({ paths, shared })
  const isOn = (): boolean => Atomics.load(shared, state) === on
  let question = 0
  return {
    isOn,
    hasEnded: () => Atomics.load(shared, state) === ended,
    isQuiet: () => {
      if (!isOn()) return false
      const lastAnswer = Atomics.load(shared, answered)
      send({ question: ++question })
      Atomics.wait(shared, answered, lastAnswer, longestWaitMs)
      return Atomics.load(shared, answered) === question && isOn()
    },
    stop: () => send({})
  }
}
