// A pack is a file of saved bytes that only grows. One file for each saved file would be many times slower.
import { createHash } from "node:crypto"
import { closeSync, fstatSync, openSync, readSync, type Stats, writeFileSync } from "node:fs"
import { Unjudged } from "../../../Verdict.js"

/** Where some bytes lie in a pack, and the hash that shows that they are intact. */
export type Slot = readonly [offset: number, length: number, hash: string]

export interface Pack {
  readonly size: () => number
  readonly stamp: () => string
  /** Gives the offset of the bytes. */
  readonly append: (bytes: Buffer) => number
  readonly read: (slot: Slot) => Buffer
  readonly close: () => void
}

export const shortHash = (content: Buffer | string): string =>
  createHash("sha256").update(content).digest("base64url").slice(0, 22)

/** Changes whenever anything writes to the file. */
export const stampOf = (stats: Stats | undefined): string => `${stats?.ino}:${stats?.size}:${stats?.mtimeMs}`

/** Gives `undefined` if the bytes are damaged. */
export const readSlot = (descriptor: number, [offset, length, hash]: Slot): Buffer | undefined => {
  const bytes = Buffer.allocUnsafe(length)
  return readSync(descriptor, bytes, 0, length, offset) === length && shortHash(bytes) === hash ? bytes : undefined
}

/** The file stays open, so an action that deletes the store can still be undone. */
export const openPack = (file: string, flags: "r" | "a+" = "a+"): Pack => {
  const descriptor = openSync(file, flags, 0o600)
  const size = (): number => fstatSync(descriptor).size
  return {
    size,
    stamp: () => stampOf(fstatSync(descriptor)),
    // If another process has appended at the same moment, the offset is not known, so the bytes are appended again.
    append: (bytes) => {
      for (;;) {
        const offset = size()
        writeFileSync(descriptor, bytes)
        if (size() === offset + bytes.length) return offset
      }
    },
    read: (slot) => {
      const bytes = readSlot(descriptor, slot)
      if (bytes !== undefined) return bytes
      throw new Unjudged({ kind: "InvalidOutput", reason: `the saved copies in ${file} are damaged` })
    },
    close: () => closeSync(descriptor)
  }
}

export const withPack = <A>(file: string, flags: "r" | "a+", use: (pack: Pack) => A): A => {
  const pack = openPack(file, flags)
  try {
    return use(pack)
  } finally {
    pack.close()
  }
}

export const saveBytes = (pack: Pack, bytes: Buffer): Slot => [pack.append(bytes), bytes.length, shortHash(bytes)]
