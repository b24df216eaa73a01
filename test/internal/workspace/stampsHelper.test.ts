// The second thread exists only in the build, and a scan's result cannot show which thread has compared a row.
import { lstatSync } from "node:fs"
import { Worker } from "node:worker_threads"
import * as Effect from "effect/Effect"
import { expect, it } from "vitest"
import { bytePath } from "../../../src/internal/workspace/snapshot/paths.js"
import { result } from "../../../src/internal/workspace/snapshot/stampRow.js"
import { project, write } from "../../support/project.js"
import { once } from "../../support/waits.js"

it.each(["dist/bin", "dist/internal/workspace/snapshot"])("the helper in %s compares each row", async (folder) => {
  const root = project({ é: "", "b/edited": "", last: "" })
  const paths = ["/é", "/b/edited", "/gone", "/last"]
  const rows = paths.flatMap((path) => {
    const { ctimeMs, ino, mode, mtimeMs, size } = lstatSync(root + path.replace("gone", "last"))
    return [ctimeMs, mtimeMs, ino, mode & 0o7777, size, 0, -1]
  })
  write(root, { "b/edited": "new" })
  const results = new Uint8Array(new SharedArrayBuffer(paths.length))
  const helper = new Worker(`./${folder}/stampsHelper.js`, { execArgv: [] })
  const pathList = bytePath(paths.join("\0"))
  helper.postMessage({ root: bytePath(root), pathList, numbers: Float64Array.from(rows), results })
  await Effect.runPromise(once(() => Atomics.load(results, 0) !== result.none))
  await helper.terminate()
  expect([...results]).toEqual([result.same, result.changed, result.changed, result.same])
})
