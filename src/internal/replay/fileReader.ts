// A log file as lines: its header, its blank lines and a last line that a crash left unfinished are dealt with here.
import * as Stream from "effect/Stream"
import { createReadStream, statSync } from "node:fs"
import { isObject } from "../core/values.js"
import { failedTo, ReplayLogError } from "./error.js"
import { formatName, maxLineBytes, pastLineLimit } from "./format.js"
import { brokenEntry, type Source } from "./reader.js"

/** What a reading has learnt of the file. */
export interface Extent {
  version: number
  entries: number
  lines: number
  /** The length of the whole lines. */
  bytes: number
  tornBytes: number
  /** The last line is whole but for its line feed. */
  lacksLineEnd: boolean
}

export const emptyExtent = (): Extent => ({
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

const unlessThrown = <A>(work: () => A): A | undefined => {
  try {
    return work()
  } catch {
    // Each caller says what is wrong in its own words.
    return undefined
  }
}

const notALog = (path: string, why: string): ReplayLogError =>
  new ReplayLogError({ kind: "NotALog", reason: `${path} is not a replay log: ${why}` })

const noHeader = (path: string): ReplayLogError => notALog(path, "its first line is not a log's header in UTF-8")

const versionIn = (path: string, line: string | undefined): number => {
  const header = unlessThrown((): unknown => JSON.parse(line ?? ""))
  if (!isObject(header) || header.format !== formatName) throw noHeader(path)
  const { version } = header
  if ((version === 1 || version === 2) && Object.keys(header).length === 2) return version
  if (version === 1 || typeof version !== "number") throw noHeader(path)
  const which = version === 2 ? "a later version" : `version ${version}`
  const reason = `${path} is a replay log of ${which}, and this release reads versions 1 and 2`
  throw new ReplayLogError({ kind: "Version", reason })
}

/** Opening a pipe could wait for ever, and a device is nothing to write to or change the mode of. */
export const ensureRegularFile = (path: string): void => {
  if (!statSync(path).isFile()) throw notALog(path, "it is not a regular file")
}

async function* entryLines(path: string, extent: Extent): AsyncGenerator<string> {
  ensureRegularFile(path)
  let pending: Array<Buffer> = []
  let pendingBytes = 0

  const broken = (why: string): ReplayLogError => brokenEntry(path, extent.entries + 1, why, extent.lines + 1)

  /** The line's text, if it is an entry. */
  const takeLine = (isEnded: boolean): string | undefined => {
    const bytes = Buffer.concat(pending)
    pending = []
    pendingBytes = 0
    const line = unlessThrown(() => utf8.decode(bytes))
    const isEntry = extent.version !== 0 && (line === undefined || /[^\t\n\r ]/.test(line))
    if (extent.version === 0) extent.version = versionIn(path, line)
    if (isEntry && !isEnded && unlessThrown((): unknown => JSON.parse(line ?? "")) === undefined) {
      extent.tornBytes = bytes.length
      return undefined
    }
    if (line === undefined) throw broken("it is not JSON in UTF-8")
    extent.lines++
    extent.bytes += bytes.length
    extent.lacksLineEnd = !isEnded
    if (isEntry) extent.entries++
    return isEntry ? line : undefined
  }

  for await (const piece of createReadStream(path) as AsyncIterable<Buffer>) {
    for (let start = 0, end = 0; start < piece.length; start = end) {
      end = piece.indexOf(lineFeed, start) + 1 || piece.length
      pending.push(piece.subarray(start, end))
      pendingBytes += end - start
      if (extent.version === 0 && pendingBytes > maxHeaderBytes) throw noHeader(path)
      if (pendingBytes > maxLineBytes) throw broken(pastLineLimit)
      const line = piece[end - 1] === lineFeed ? takeLine(true) : undefined
      if (line !== undefined) yield line
    }
  }
  const last = pendingBytes > 0 || extent.version === 0 ? takeLine(false) : undefined
  if (last !== undefined) yield last
}

/** Given an extent, it fills that in, so read it once. */
export const fileSource = (path: string, extent?: Extent): Source => ({
  name: path,
  ...(extent && { lineOf: (entry: number) => entry + extent.lines - extent.entries }),
  lines: Stream.suspend(() =>
    Stream.fromAsyncIterable(entryLines(path, extent ?? emptyExtent()), failedTo(`read ${path}`))
  )
})

export const tornNotice = (path: string, { entries, tornBytes }: Extent): string =>
  `${path} ends in a torn line of ${tornBytes} bytes, after ${entries} whole entries`
