// What the handler of every event is given.
import { existsSync } from "node:fs"
import type * as Covenant from "../../../Covenant.js"
import { bounded } from "../shared/faults.js"
import type { Settings } from "../shared/settings.js"
import type { Conversation } from "./conversation.js"
import type { Event, Host } from "./events.js"
import { everySettingsFile } from "./hosts.js"
import { keepingHooks } from "./keepHooks.js"

export interface Hooked {
  readonly host: Host
  readonly event: Event
  readonly conversation: Conversation
  readonly settings: Settings
  readonly covenant: Covenant.Service
  /** The project in which the agent was started, if it has a config. */
  readonly started: string | undefined
  /** When the host sent the event, by `Date.now()`. */
  readonly sentAt: number
}

/** An agent may remove a worktree in which it has worked. If its own project is gone, that is a fault instead. */
export const isRemovedWorktree = ({ started }: Hooked, root: string): boolean =>
  started !== undefined && !existsSync(root)

/** The settings and the judge for a call in one root, which must be a real path. */
export const inRoot = (
  { host, event, settings, covenant }: Hooked,
  repoRoot: string
): Pick<Hooked, "settings" | "covenant"> => {
  const { check, transaction } = settings
  return {
    covenant: keepingHooks(bounded(covenant, settings), repoRoot, host.settingsFiles),
    settings: {
      ...settings,
      check: { ...check, repoRoot },
      conversation: event.conversation,
      // Git often ignores a host's settings, and a change to them must be judged all the same.
      transaction: transaction && { ...transaction, include: [...(transaction.include ?? []), ...everySettingsFile] }
    }
  }
}
