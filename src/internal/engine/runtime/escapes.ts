// Names and file contents are written by the agent, and must not pass for the judge's own output.

const unprintable = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu

const shortEscapes: Readonly<Record<string, string>> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" }

const escapeOf = (char: string): string =>
  shortEscapes[char] ?? `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`

/** Spells out every control character, so that a name stays on its line and cannot drive a terminal. */
export const escapeName = (name: string): string => name.replace(unprintable, escapeOf)

/** As `escapeName`, for a text that may have tabs and several lines. */
export const escapeLines = (text: string): string =>
  text.replace(unprintable, (char, at: number) =>
    char === "\n" || char === "\t" || text.startsWith("\r\n", at) ? char : escapeOf(char)
  )
