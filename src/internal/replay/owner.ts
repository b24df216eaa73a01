// Names a writer, so that another can tell whether it has ended.
import { randomBytes } from "node:crypto"
import * as fs from "node:fs"
import { hostname } from "node:os"
import { errorCode } from "../core/fault.js"

/** What Linux knows of a process. The start time tells it from a later one with the same id. */
const inspect = (pid: number): { isZombie: boolean; startedAt: string | undefined } | undefined => {
  try {
    const stat = fs.readFileSync(`/proc/${pid}/stat`, "utf8")
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ")
    return { isZombie: fields[0] === "Z", startedAt: fields[19] }
  } catch {
    // The process has ended, or this is not Linux.
    return undefined
  }
}

const isRunning = (pid: number): boolean => {
  try {
    return process.kill(pid, 0)
  } catch (error) {
    return errorCode(error) !== "ESRCH"
  }
}

/** `PID-START-NONCE@HOST`. Transactions know a live log by a lock that holds such a name. */
export const newOwner = (): string => {
  const nonce = randomBytes(6).toString("hex")
  return `${process.pid}-${inspect(process.pid)?.startedAt ?? ""}-${nonce}@${encodeURIComponent(hostname())}`
}

/** An owner on another host cannot be tested. */
export const ownerState = (owner: string): "ended" | "running" | "elsewhere" => {
  const [, pid, startedAt, host] = /^(\d+)-(\d*)-\w+@(.*)$/.exec(owner) ?? []
  if (host !== encodeURIComponent(hostname())) return "elsewhere"
  const now = inspect(Number(pid))
  if (now === undefined) return isRunning(Number(pid)) ? "running" : "ended"
  return now.isZombie || (startedAt !== "" && now.startedAt !== startedAt) ? "ended" : "running"
}
