// The agent chooses file names and contents. They are escaped so that they cannot pass for the judge's own output.

const unprintable = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu

const shortEscapes: Readonly<Record<string, string>> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" }

const escapeOf = (char: string): string =>
  shortEscapes[char] ?? `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`

/** Escapes every control character, so that a name stays on one line and cannot send commands to a terminal. */
export const escapeName = (name: string): string => name.replace(unprintable, escapeOf)

/** Like `escapeName`, but keeps tabs and line breaks. */
export const escapeLines = (text: string): string =>
  text.replace(unprintable, (char, at: number) =>
    char === "\n" || char === "\t" || text.startsWith("\r\n", at) ? char : escapeOf(char)
  )
