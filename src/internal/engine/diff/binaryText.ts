// Under `--binary`, git writes out a file that it takes for binary on either side. The new version may well be text.
import { inflateSync } from "node:zlib"
import { maxBytes } from "../../core/limits.js"
import { sniffedBytes } from "../runtime/files.js"
import { type LineCursor, withoutCr } from "./lines.js"

const digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~"

const digitValues = Uint8Array.from({ length: 128 }, (_, code) => digits.indexOf(String.fromCharCode(code)))

/** A letter that counts the line's bytes, and then five digits for every four. */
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

/** Nothing if the file is binary after all. */
export const textOfLiteral = (encoded: ReadonlyArray<string>): string | undefined => {
  try {
    const bytes = inflateSync(Buffer.concat(encoded.map(decodeLine)), { maxOutputLength: maxBytes })
    return bytes.subarray(0, sniffedBytes).includes(0) ? undefined : bytes.toString()
  } catch {
    // Git could not apply it either, or it is past the size at which any file is judged by its path alone.
    return undefined
  }
}
