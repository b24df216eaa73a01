/** The diffs that `Git` has made. Their paths are known to be relative to the root, so the disk is not asked. */
export const exactPatches: WeakSet<Uint8Array> = new WeakSet()
