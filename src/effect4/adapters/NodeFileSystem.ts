// Evidence compares the user's file system with Node's own, which it can read faster. Node's comes from an optional
// peer. Without that peer the user's must be another, so one that matches nothing stands in.
import * as FileSystem from "effect/FileSystem"
import * as Layer from "effect/Layer"
import { createRequire } from "node:module"

export const layer: Layer.Layer<FileSystem.FileSystem> = Layer.suspend(() => {
  try {
    return createRequire(import.meta.url)("@effect/platform-node/NodeFileSystem").layer
  } catch {
    return FileSystem.layerNoop({})
  }
})
