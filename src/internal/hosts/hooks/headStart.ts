// A second core is idle while a hook loads. In a large project, the helper thread uses that time to begin looking at
// the files. This file loads no Effect.
import { closeSync, openSync, readFileSync } from "node:fs"
import { fail } from "../../core/fault.js"
import { bytePath } from "../../workspace/snapshot/paths.js"
import { type Comparer, makeComparer } from "../../workspace/snapshot/stamps.js"
import type { StoredCache } from "../../workspace/store/format.js"
import { historyEnd } from "../../workspace/store/history.js"
import { defaultStore, homeIn } from "../../workspace/store/home.js"
import { listOpen } from "../../workspace/store/openSteps.js"
import { readSlot, type Slot } from "../../workspace/store/pack.js"

/** A hook that had to wait for another looks again, because a person may have saved a file meanwhile. */
const freshForMs = 500

/** Makes a comparer that has begun its work. It throws if the store cannot be read, and the hook then starts without. */
export const withHeadStart = (root: string, isAfterCall: boolean): Comparer | undefined => {
  const home = homeIn(defaultStore(), root)
  if (isAfterCall && !listOpen(home).some(({ kind }) => kind === "command")) return undefined
  const { pack, stamps } = JSON.parse(readFileSync(`${home}/cache.json`, "utf8")) as StoredCache
  if (stamps === undefined) return undefined

  const lastStep = (): string => JSON.stringify(historyEnd(home))
  const [startedAt, startedAfter] = [performance.now(), lastStep()]
  // If a step ends after a file was looked at, its change to that file would later be blamed on this call.
  const isFresh = (): boolean => performance.now() - startedAt < freshForMs && lastStep() === startedAfter

  const [comparer, descriptor] = [makeComparer(), openSync(`${home}/${pack}`, "r")]
  try {
    const read = (slot: Slot): Buffer => readSlot(descriptor, slot) ?? fail("the stamps are damaged")
    comparer.startEarly(bytePath(root), { read }, stamps as ReadonlyArray<Slot>, isFresh)
    return comparer
  } finally {
    closeSync(descriptor)
  }
}
