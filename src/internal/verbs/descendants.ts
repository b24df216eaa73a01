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
    // It has ended, or is another user's and so could not be signalled.
    return ""
  }
}

const listOnLinux = (): Array<Process> =>
  readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => {
      const stat = readProc(pid, "stat")
      const [state, parent] = stat.slice(stat.lastIndexOf(")") + 2).split(" ")
      const isAlive = stat !== "" && state !== "Z"
      return isAlive ? { pid: Number(pid), parent: Number(parent), environment: readProc(pid, "environ") } : []
    })

const listWithPs = (): Array<Process> =>
  execFileSync("/bin/ps", ["-AEww", "-o", "pid=,ppid=,state=,command="], { encoding: "latin1", maxBuffer: Infinity })
    .split("\n")
    .flatMap((line) => {
      const [, pid, parent] = /^\s*(\d+)\s+(\d+)\s+[^Z\s]/.exec(line) ?? []
      return pid === undefined ? [] : { pid: Number(pid), parent: Number(parent), environment: line }
    })

const membersOf = (mark: string, child: number | undefined): Array<number> => {
  const processes = process.platform === "linux" ? listOnLinux() : listWithPs()
  const members = new Set(
    processes.filter(({ pid, environment }) => pid === child || environment.includes(mark)).map(({ pid }) => pid)
  )
  for (const member of members) for (const { pid, parent } of processes) if (parent === member) members.add(pid)
  return [...members].filter((pid) => pid !== process.pid)
}

const kill = (pid: number): boolean => {
  try {
    return process.kill(pid, "SIGKILL")
  } catch {
    // It has just ended, or has become another user's.
    return false
  }
}

export interface Family {
  /** Text that only this family's environments hold. */
  readonly mark: string
  /** To add to the child's environment. */
  readonly env: Readonly<Record<string, string>>
}

/** The marks of outer families stay, so that a guarded command which runs another is ended whole. */
export const newFamily = (): Family => {
  const mark = randomUUID()
  return { mark, env: { POLYDEUKES_FAMILY: `${process.env.POLYDEUKES_FAMILY ?? ""} ${mark}`.trim() } }
}

// A process that waits on a dead disk cannot die, and runs no more code either.
const patienceMs = 2000

/** Kills every process of the family, and waits until they are gone. Give `child` only while it is unreaped. */
export const endFamily = async (mark: string, child?: number): Promise<void> => {
  const end = performance.now() + patienceMs
  let killed = membersOf(mark, child).filter(kill)
  while (killed.length > 0 && performance.now() < end) {
    await sleep(2)
    killed = membersOf(mark, undefined).filter(kill)
  }
}
