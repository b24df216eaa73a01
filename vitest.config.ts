import { defineConfig } from "vitest/config"

// Many tests start real processes; the generous limit only catches hangs.
export default defineConfig({ test: { include: ["test/**/*.test.ts"], testTimeout: 120_000, hookTimeout: 120_000 } })
