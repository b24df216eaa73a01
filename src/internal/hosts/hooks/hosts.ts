import { claude } from "./claude/host.js"
import { codex } from "./codex/host.js"
import type { Host } from "./events.js"

/** The agents that the command line can guard, by the names that it gives them. */
export const hosts: Readonly<Record<string, Host>> = { claude, codex }

export const everySettingsFile: ReadonlyArray<string> = Object.values(hosts).flatMap((host) => host.settingsFiles)

/** The folder in which the agent was started. Codex runs its hooks there. */
export const startingFolder = (): string => process.env.CLAUDE_PROJECT_DIR || "."
