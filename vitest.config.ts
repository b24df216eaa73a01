import { chmodSync, mkdtempSync, rmSync } from "node:fs"
import { availableParallelism, tmpdir } from "node:os"
import { join } from "node:path"
import { defineConfig } from "vitest/config"

// No test may leave checkpoints, or a killed transaction's notices, among those of whoever runs it.
const scratch = mkdtempSync(join(tmpdir(), "pdks-test-"))
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }))
// One test runs as another user.
chmodSync(scratch, 0o1777)

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    env: { POLYDEUKES_STORE: join(scratch, "store"), TMPDIR: scratch },
    // By default one core is left idle, which on a machine with two doubles the time.
    maxWorkers: availableParallelism(),
    // Many tests start real processes; the generous limit only catches hangs.
    testTimeout: 120_000,
    hookTimeout: 120_000
  }
})
