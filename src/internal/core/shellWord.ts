/** Quotes the text so that a POSIX shell reads it as one word. */
export const shellWord = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`
