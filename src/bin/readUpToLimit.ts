import { fstatSync } from "node:fs"
import { maxBytes } from "../internal/core/limits.js"

export const openStdin = (): AsyncIterable<Uint8Array> => {
  // Node reads a folder as an empty stream, which would be Upheld as an empty diff.
  if (fstatSync(0).isDirectory()) throw new Error("stdin is a folder")
  return process.stdin
}

/** Reads a stream to its end. Returns `undefined` as soon as it passes the size limit. */
export const readUpToLimit = async (stream: AsyncIterable<Uint8Array>): Promise<Uint8Array | undefined> => {
  const chunks: Array<Uint8Array> = []
  let size = 0
  for await (const chunk of stream) {
    if ((size += chunk.length) > maxBytes) return undefined
    chunks.push(chunk)
  }
  return Buffer.concat(chunks)
}
