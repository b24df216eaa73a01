// Finds what a child has started, by parentage and by a variable that each process inherits. A process group would
// take the child off the caller's terminal, and a daemon leaves its group anyway.
import { execFileSync } from "node:child_process"
import { randomUUID } from "node:crypto"
import { readdirSync, readFileSync } from "node:fs"
import { setTimeout as sleep } from "node:timers/promises"

interface Process {
  readonly pid: number
  readonly parent: number
  readonly environment: string
}

const readProc = (pid: string, name: string): string => {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "latin1")
  } catch {
    // The process has ended, or is another user's and so could not be signalled.
    return ""
  }
}

const kernelThreadFlag = 0x200000

/** Gives `"starting"` for a process that is in the middle of `exec`, when Linux shows no environment for it. */
const inspect = (pid: string): Process | "starting" | undefined => {
  const environment = readProc(pid, "environ")
  const stat = readProc(pid, "stat")
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ")
  if (stat === "" || fields[0] === "Z" || Number(fields[6]) & kernelThreadFlag) return undefined
  const [environmentStart, environmentEnd] = [fields[47], fields[48]]
  const isOurs = fields[25] !== "0"
  const isHidden = environment === "" && (environmentStart !== environmentEnd || (isOurs && environmentEnd === "0"))
  return isHidden ? "starting" : { pid: Number(pid), parent: Number(fields[1]), environment }
}

// The listing is repeated while processes start, but a busy machine must not keep it going for ever.
const mostListings = 50

/**
 * A process can fork and exit between the listing and the read, so /proc is listed again until no new process appears.
 */
const listOnLinux = async (): Promise<Array<Process>> => {
  const seen = new Map<string, Process | undefined>()
  for (let listings = 0; listings < mostListings; listings++) {
    const unseen = readdirSync("/proc").filter((name) => /^\d+$/.test(name) && !seen.has(name))
    if (unseen.length === 0) break
    for (const pid of unseen) {
      const found = inspect(pid)
      if (found === "starting") await sleep(1)
      else seen.set(pid, found)
    }
  }
  return [...seen.values()].filter((found) => found !== undefined)
}

const listWithPs = (): Array<Process> =>
  execFileSync("/bin/ps", ["-AEww", "-o", "pid=,ppid=,state=,command="], { encoding: "latin1", maxBuffer: Infinity })
    .split("\n")
    .flatMap((line) => {
      const [, pid, parent] = /^\s*(\d+)\s+(\d+)\s+[^Z\s]/.exec(line) ?? []
      return pid === undefined ? [] : { pid: Number(pid), parent: Number(parent), environment: line }
    })

/** The processes that carry the mark or are among `known`, and all that descend from them. */
export const familyOf = async (mark: string, known: ReadonlyArray<number> = []): Promise<Array<number>> => {
  const processes = process.platform === "linux" ? await listOnLinux() : listWithPs()
  const marked = processes.filter(({ pid, environment }) => known.includes(pid) || environment.includes(mark))
  const members = new Set(marked.map(({ pid }) => pid))
  for (const member of members) for (const { pid, parent } of processes) if (parent === member) members.add(pid)
  return [...members].filter((pid) => pid !== process.pid)
}

const send = (signal: NodeJS.Signals, pid: number): boolean => {
  try {
    return process.kill(pid, signal)
  } catch {
    // The process has just ended, or has become another user's.
    return false
  }
}

export interface Family {
  /** Text that only this family's environments hold. */
  readonly mark: string
  /** To add to the child's environment. */
  readonly env: Readonly<Record<string, string>>
}

/** The variable keeps any outer marks, so ending an outer command also ends the guarded commands inside it. */
export const newFamily = (): Family => {
  const mark = randomUUID()
  return { mark, env: { POLYDEUKES_FAMILY: `${process.env.POLYDEUKES_FAMILY ?? ""} ${mark}`.trim() } }
}

/** How long a family has after SIGTERM to clean up, as git does with its lock files. */
const graceMs = 1000

// Waiting stops after this long. A process stuck on a dead disk cannot be killed, but it runs no code either.
const patienceMs = 3000

/**
 * Sends SIGTERM to the whole family, then SIGKILL to what is left, and tells whether there was anything to end. Give
 * `child` only while it is unreaped. The waits are in real time, since it is the system that must act.
 */
export const endFamily = async (mark: string, child?: number): Promise<boolean> => {
  const start = performance.now()
  let members = (await familyOf(mark, child === undefined ? [] : [child])).filter((pid) => send("SIGTERM", pid))
  const hadMembers = members.length > 0
  while (members.length > 0 && performance.now() - start < patienceMs) {
    await sleep(5)
    members = await familyOf(mark, members)
    if (performance.now() - start > graceMs) members = members.filter((pid) => send("SIGKILL", pid))
  }
  return hadMembers
}
