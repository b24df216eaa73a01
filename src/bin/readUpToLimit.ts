import { fstatSync, readSync } from "node:fs"
import { errorCode } from "../internal/core/fault.js"
import { maxBytes } from "../internal/core/limits.js"

const refuseFolder = (): void => {
  // Node reads a folder as an empty stream, which would be an empty diff.
  if (fstatSync(0).isDirectory()) throw new Error("stdin is a folder")
}

export const openStdin = (): AsyncIterable<Uint8Array> => {
  refuseFolder()
  return process.stdin
}

/** Spares loading Node's streams, but no signal listener can run while it waits. */
export async function* openStdinBlocking(): AsyncIterable<Uint8Array> {
  refuseFolder()
  const buffer = new Uint8Array(65_536)
  try {
    for (let size = readSync(0, buffer); size > 0; size = readSync(0, buffer)) yield buffer.slice(0, size)
  } catch (error) {
    // Only a stream can wait on a pipe that its maker left non-blocking.
    if (errorCode(error) !== "EAGAIN") throw error
    yield* process.stdin
  }
}

/** A stream's bytes, or `undefined` as soon as they pass the size limit. */
export const readUpToLimit = async (stream: AsyncIterable<Uint8Array>): Promise<Uint8Array | undefined> => {
  const chunks: Array<Uint8Array> = []
  let size = 0
  for await (const chunk of stream) {
    if ((size += chunk.length) > maxBytes) return undefined
    chunks.push(chunk)
  }
  return Buffer.concat(chunks)
}
