/** The most that a call sends, and the most that it reads back. */
export const maxBytes: number = 64 * 1024 * 1024

export const maxNesting: number = 256

export const pastSizeLimit = (what: string): string => `${what} is larger than the limit of 64 MiB`

/** A verdict lists this many findings at most, those that block first. */
export const maxFindings: number = 1000
