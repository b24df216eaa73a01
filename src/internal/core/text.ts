/** Git treats a file as binary if a NUL occurs within this many bytes of its start. */
export const sniffedBytes: number = 8000

export const isBinary = (bytes: Uint8Array): boolean => bytes.subarray(0, sniffedBytes).includes(0)

const utf8 = new TextDecoder("utf-8", { ignoreBOM: true })

/** Returns the text that rules see. A binary file counts as empty, so only its path is judged. */
export const judgedText = (bytes: Uint8Array): string => (isBinary(bytes) ? "" : utf8.decode(bytes))

/** Escapes a text so that a regular expression matches it literally. */
export const escapeRegExp = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")
