import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { defineConfig } from "vitest/config"

// No test may leave checkpoints in the store of whoever runs it.
const store = mkdtempSync(join(tmpdir(), "pdks-store-"))
process.on("exit", () => rmSync(store, { recursive: true, force: true }))

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    env: { POLYDEUKES_STORE: store },
    // Many tests start real processes; the generous limit only catches hangs.
    testTimeout: 120_000,
    hookTimeout: 120_000
  }
})
