// Finds and checks executables. The calls are synchronous, like `spawn` itself, because each trip through Node's thread
// pool would add a tenth to the cost of a check.
import { accessSync, closeSync, constants, openSync, readSync, statSync } from "node:fs"
import { delimiter, isAbsolute, resolve } from "node:path"
import { NoAnswer } from "../core/outcome.js"

const isExecutableFile = (path: string): boolean => {
  try {
    if (statSync(path, { throwIfNoEntry: false })?.isFile() !== true) return false
    accessSync(path, constants.X_OK)
    return true
  } catch {
    // As in a shell, an entry that cannot be used does not end the search.
    return false
  }
}

/** Empty and relative entries of PATH are skipped, because they would let the judged project supply its own judge. */
export const findOnPath = (name: string): string | undefined =>
  (process.env.PATH ?? "")
    .split(delimiter)
    .filter(isAbsolute)
    .map((directory) => `${directory.replace(/\/$/, "")}/${name}`)
    .find(isExecutableFile)

const elfMachines: Partial<Record<NodeJS.Architecture, number>> = {
  x64: 62,
  arm64: 183,
  arm: 40,
  ia32: 3,
  ppc64: 21,
  s390x: 22,
  riscv64: 243,
  loong64: 258
}

// This many bytes cover the tables at the start of a native program. A file that is cut off within them cannot be run,
// and Node would pass it to `sh`.
const headerSize = 1024

const isNativeProgram = (header: Buffer): boolean => {
  if (header.length < headerSize) return false
  if (process.platform === "darwin") return [0xcffaedfe, 0xcafebabe, 0xcafebabf].includes(header.readUInt32BE(0))
  const machine = header[5] === 2 ? header.readUInt16BE(18) : header.readUInt16LE(18)
  return header.toString("latin1", 0, 4) === "\x7fELF" && machine === elfMachines[process.arch]
}

const headerOf = (path: string): Buffer => {
  const descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK)
  try {
    const header = Buffer.allocUnsafe(headerSize)
    return header.subarray(0, readSync(descriptor, header))
  } finally {
    closeSync(descriptor)
  }
}

// Linux follows a chain of at most this many `#!` interpreters.
const interpretersFollowed = 4

const whyNoProgram = (path: string, cwd: string, depth: number): string | undefined => {
  const header = headerOf(path)
  if (isNativeProgram(header)) return undefined
  // Linux reads only the first 256 bytes when it looks for a `#!` line.
  const start = header.toString("utf8", 0, 256)
  const interpreter = /^#![ \t]*([^ \t\n\0]+)[ \t\n]/.exec(start)?.[1]
  if (interpreter === undefined || depth === interpretersFollowed) {
    return "it is neither a native program for this machine nor a script with a #! line"
  }
  if (/^[^\n]*\r\n/.test(start)) return "its #! line ends in CRLF; save it with LF"
  const next = resolve(cwd, interpreter)
  if (isExecutableFile(next) && whyNoProgram(next, cwd, depth + 1) === undefined) return undefined
  return `its interpreter ${interpreter} cannot run`
}

/**
 * Refuses a file that the system cannot run. Node would pass such a file to `sh`, where an empty or broken download
 * exits with 0 and so would count as Upheld.
 */
export const checkProgram = (command: string, cwd: string): NoAnswer | undefined => {
  try {
    const why = whyNoProgram(resolve(cwd, command), cwd, 0)
    return why === undefined ? undefined : new NoAnswer("Spawn", `${command} is not a program: ${why}`)
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException
    if (code === "ENOENT" || code === "ENOTDIR") return new NoAnswer("NotFound", `${command} does not exist`)
    return new NoAnswer("Spawn", `cannot run ${command}: ${message}`)
  }
}
