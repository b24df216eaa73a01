import { defineConfig } from "vitest/config"

export default defineConfig({ test: { include: ["test/agents/*.agents.ts"], testTimeout: 180_000 } })
