// Turns the bytes of a secret file into the text from which its values are read.

/** Reading values can take a second for each MiB. No larger environment can be handed to a program. */
export const largestFile: number = 4 * 1024 * 1024

const littleEndianMark = 0xfeff

const hasControlCodes = (bytes: Buffer): boolean => bytes.some((byte) => byte > 0 && byte < 7)

/**
 * Gives `undefined` for a binary file, such as a key store. PowerShell saves UTF-16 with a mark. It also appends UTF-16
 * to a file in UTF-8, and such lines are read by dropping their NULs.
 */
export const textIn = (bytes: Buffer): string | undefined => {
  if (!bytes.includes(0)) return bytes.toString()
  if (bytes.length > 1 && bytes.readUInt16LE() === littleEndianMark) return bytes.toString("utf16le")
  return hasControlCodes(bytes) ? undefined : bytes.toString().replace(/^\uFFFD+|\0/g, "")
}
