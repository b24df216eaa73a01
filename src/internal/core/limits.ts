/** The largest request that a check or a search sends, and the largest reply that it reads. */
export const maxBytes: number = 64 * 1024 * 1024

export const maxNesting: number = 256

export const pastSizeLimit = (what: string): string => `${what} is larger than the limit of 64 MiB`

/** A verdict lists at most this many findings. The blocking ones come first, so they are the last to be left out. */
export const maxFindings: number = 1000

/** A checkpoint saves a larger file only if a rule guards it. */
export const defaultMaxFileBytes: number = 25 * 1024 * 1024

export const defaultMaxStoreBytes: number = 2 * 1024 * 1024 * 1024

/** What a command will delete is saved beforehand if it takes at most this share of the store. */
export const shareForDeletions: number = 1 / 4

/** The record of one step saves its files until they take this share of the store. */
export const shareForStep: number = 1 / 2
