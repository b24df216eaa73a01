// Reads the lines of a log file. It handles the header, blank lines, and a last line that a crash left unfinished.
import * as Stream from "effect/Stream"
import { createReadStream, statSync } from "node:fs"
import { isObject, unlessThrown } from "../core/values.js"
import { failedTo, ReplayLogError } from "./error.js"
import { formatName, maxLineBytes, pastLineLimit, versions } from "./format.js"
import { brokenEntry, type LogSource } from "./reader.js"

/** What has been found out about the file while reading it. */
interface LogFileInfo {
  version: number
  entries: number
  lines: number
  /** The total size of the complete lines. */
  bytes: number
  tornBytes: number
  /** True if the last line is complete except for its line feed. */
  lacksLineEnd: boolean
}

export const emptyLogFileInfo = (): LogFileInfo => ({
  version: 0,
  entries: 0,
  lines: 0,
  bytes: 0,
  tornBytes: 0,
  lacksLineEnd: false
})

const lineFeed = 10
const maxHeaderBytes = 64 * 1024
const utf8 = new TextDecoder("utf-8", { fatal: true })

const notALog = (path: string, why: string): ReplayLogError =>
  new ReplayLogError({ kind: "NotALog", reason: `${path} is not a replay log: ${why}` })

const noHeader = (path: string): ReplayLogError => notALog(path, "its first line is not a log's header in UTF-8")

const versionIn = (path: string, line: string | undefined): number => {
  const header = unlessThrown((): unknown => JSON.parse(line ?? ""))
  if (!isObject(header) || header.format !== formatName) throw noHeader(path)
  const { version } = header
  if (typeof version !== "number") throw noHeader(path)
  if (versions.includes(version) && Object.keys(header).length === 2) return version
  const which = versions.includes(version) ? "a later version" : `version ${version}`
  const reason = `${path} is a replay log of ${which}, and this release reads versions 1 to ${versions.at(-1)}`
  throw new ReplayLogError({ kind: "Version", reason })
}

/**
 * Refuses anything but a regular file. Opening a pipe could wait for ever, and a device must not be written to or have
 * its mode changed.
 */
export const ensureRegularFile = (path: string): void => {
  if (!statSync(path).isFile()) throw notALog(path, "it is not a regular file")
}

async function* entryLines(path: string, info: LogFileInfo): AsyncGenerator<string> {
  ensureRegularFile(path)
  // Lines that are appended later are not read. Otherwise a rejudge that records to this same log would never end.
  const lastByte = Math.max(statSync(path).size - 1, 0)
  let pending: Array<Buffer> = []
  let pendingBytes = 0

  const broken = (why: string): ReplayLogError => brokenEntry(path, info.entries + 1, why, info.lines + 1)

  /** Consumes the pending line, and returns its text if it is an entry. */
  const takeLine = (isEnded: boolean): string | undefined => {
    const bytes = Buffer.concat(pending)
    pending = []
    pendingBytes = 0
    const line = unlessThrown(() => utf8.decode(bytes))
    const isEntry = info.version !== 0 && (line === undefined || /[^\t\n\r ]/.test(line))
    if (info.version === 0) info.version = versionIn(path, line)
    if (isEntry && !isEnded && unlessThrown((): unknown => JSON.parse(line ?? "")) === undefined) {
      info.tornBytes = bytes.length
      return undefined
    }
    if (line === undefined) throw broken("it is not JSON in UTF-8")
    info.lines++
    info.bytes += bytes.length
    info.lacksLineEnd = !isEnded
    if (isEntry) info.entries++
    return isEntry ? line : undefined
  }

  for await (const piece of createReadStream(path, { end: lastByte }) as AsyncIterable<Buffer>) {
    for (let start = 0, end = 0; start < piece.length; start = end) {
      end = piece.indexOf(lineFeed, start) + 1 || piece.length
      pending.push(piece.subarray(start, end))
      pendingBytes += end - start
      if (info.version === 0 && pendingBytes > maxHeaderBytes) throw noHeader(path)
      if (pendingBytes > maxLineBytes) throw broken(pastLineLimit)
      const line = piece[end - 1] === lineFeed ? takeLine(true) : undefined
      if (line !== undefined) yield line
    }
  }
  const last = pendingBytes > 0 || info.version === 0 ? takeLine(false) : undefined
  if (last !== undefined) yield last
}

/**
 * Reads a log file as a source of lines. If `info` is given, reading fills it in, so the source must be read only
 * once.
 */
export const fileSource = (path: string, info?: LogFileInfo): LogSource => ({
  name: path,
  ...(info && { lineOf: (entry: number) => entry + info.lines - info.entries }),
  lines: Stream.suspend(() =>
    Stream.fromAsyncIterable(entryLines(path, info ?? emptyLogFileInfo()), failedTo(`read ${path}`))
  )
})

export const tornNotice = (path: string, { entries, tornBytes }: LogFileInfo): string =>
  `${path} ends in an unfinished line of ${tornBytes} bytes, after ${entries} complete entries`
