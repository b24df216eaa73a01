// A second thread for long lists of stamps. It works from the last row back, until it meets the main thread.
import { parentPort } from "node:worker_threads"
import { compareRow, type Comparing, result } from "./stampRow.js"

parentPort!.on("message", ({ root, pathList, numbers, results }: Comparing) => {
  let end = pathList.length
  for (let row = results.length - 1; row >= 0 && Atomics.load(results, row) === result.none; row--) {
    const start = pathList.lastIndexOf("\0", end - 1)
    Atomics.store(results, row, compareRow(root + pathList.slice(start + 1, end), numbers, row))
    end = start
  }
})
