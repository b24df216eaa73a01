// With `--binary`, git encodes a file in the patch if either version of it is binary. The new version may still be
// text, so this file decodes it for the rules.
import { inflateSync } from "node:zlib"
import { maxBytes } from "../../core/limits.js"
import { isBinary } from "../../core/text.js"
import { type LineCursor, withoutCr } from "./lines.js"

const digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~"

const digitValues = Uint8Array.from({ length: 128 }, (_, code) => digits.indexOf(String.fromCharCode(code)))

/**
 * An encoded line starts with a letter that gives its length in bytes. Five base-85 digits follow for every four bytes.
 */
const encodedLine = /^[A-Za-z](?:[!-~]{5}){1,13}$/

/** Reads the lines after `GIT binary patch`, if they hold the whole new file rather than a delta. */
export const readLiteral = (lines: LineCursor): Array<string> | undefined => {
  if (!/^literal \d+\r?$/.test(lines.peek())) return undefined
  lines.next()
  const encoded: Array<string> = []
  while (encodedLine.test(withoutCr(lines.peek()))) encoded.push(withoutCr(lines.next()))
  return encoded
}

const decodeLine = (line: string): Buffer => {
  const bytes = Buffer.allocUnsafe(52)
  for (let group = 0; 5 * group + 1 < line.length; group++) {
    let value = 0
    for (let i = 1; i <= 5; i++) value = value * 85 + digitValues[line.charCodeAt(5 * group + i)]!
    bytes.writeUInt32BE(value >>> 0, 4 * group)
  }
  return bytes.subarray(0, digits.indexOf(line[0]!) - digits.indexOf("A") + 1)
}

/** Decodes the new version of the file. Returns `undefined` if it is binary. */
export const textOfLiteral = (encoded: ReadonlyArray<string>): string | undefined => {
  try {
    const bytes = inflateSync(Buffer.concat(encoded.map(decodeLine)), { maxOutputLength: maxBytes })
    return isBinary(bytes) ? undefined : bytes.toString()
  } catch {
    // Either the data is corrupt and git could not apply it, or the file is so large that only its path is judged.
    return undefined
  }
}
