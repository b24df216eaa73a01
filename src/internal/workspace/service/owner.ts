// Names the holder of a lock, so that another process can tell whether it has ended.
import { randomBytes } from "node:crypto"
import { readFileSync } from "node:fs"
import { hostname } from "node:os"
import { errorCode } from "../../core/fault.js"
import { lazy } from "../../core/lazy.js"

/** What Linux knows of a process. The start time tells it from a later one with the same id. */
const inspect = (pid: number) => {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "latin1")
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ")
    return { isZombie: fields[0] === "Z", parent: Number(fields[1]), startedAt: fields[19] }
  } catch {
    // The process has ended, or this is not Linux.
    return undefined
  }
}

const takesSignals = (pid: number): boolean => {
  try {
    return process.kill(pid, 0)
  } catch (error) {
    return errorCode(error) !== "ESRCH"
  }
}

const ownStart = lazy(() => inspect(process.pid)?.startedAt ?? "")

/** `PID-START-ID@HOST`. The id tells apart the locks of one process. */
export const newOwner = (id: string = randomBytes(6).toString("hex")): string =>
  `${process.pid}-${ownStart()}-${id}@${encodeURIComponent(hostname())}`

export const readOwner = (owner: string): { pid: number; startedAt: string; id: string; host: string } | undefined => {
  const [, pid, startedAt = "", id = "", host = ""] = /^(\d+)-(\d*)-([\w-]+)@(.*)$/.exec(owner) ?? []
  return pid === undefined ? undefined : { pid: Number(pid), startedAt, id, host }
}

/** An owner on another host cannot be tested. */
export const ownerState = (owner: string): "ended" | "running" | "elsewhere" => {
  const named = readOwner(owner)
  if (named?.host !== encodeURIComponent(hostname())) return "elsewhere"
  if (named.pid === process.pid && named.startedAt === ownStart()) return "running"
  const now = inspect(named.pid)
  if (now === undefined) return takesSignals(named.pid) ? "running" : "ended"
  return now.isZombie || (named.startedAt !== "" && now.startedAt !== named.startedAt) ? "ended" : "running"
}

/** Whether this process descends from that one. Only Linux shows more than the parent. */
export const isAncestor = (pid: number, from: number = process.ppid): boolean =>
  from > 0 && (from === pid || isAncestor(pid, inspect(from)?.parent ?? 0))
