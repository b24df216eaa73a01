// Lists the agents that the command line can guard, and records when their hooks last ran in a project.
import * as Effect from "effect/Effect"
import { statSync, writeFileSync } from "node:fs"
import type { Host } from "../../internal/hosts/hooks/events.js"
import { hosts } from "../../internal/hosts/hooks/hosts.js"
import { nearestRoot } from "../../internal/hosts/hooks/root.js"
import { onStore } from "../../internal/workspace/service/attempt.js"
import { homeOf, makeFolderIn } from "../../internal/workspace/store/home.js"
import { mistake, type Stop } from "./output.js"

export const hostOperand: string = `<${Object.keys(hosts).join("|")}>`

export const hostNamed = (name: string): Effect.Effect<Host, Stop> =>
  Object.hasOwn(hosts, name)
    ? Effect.succeed(hosts[name]!)
    : mistake(`there are hooks for ${Object.keys(hosts).join(" and ")}, and none for '${name}'`)

/** Records that a hook ran. Only `doctor` reads the record, so a failure to write it is ignored. */
export const noteHookFired = (name: string, folder: string, store: string | undefined): Effect.Effect<void> =>
  Effect.ignore(
    onStore(() => {
      const root = nearestRoot(folder)
      if (root !== undefined)
        writeFileSync(`${makeFolderIn(homeOf(root, store), "fired")}/${name}`, "", { mode: 0o600 })
    })
  )

export const hookLastFired = (name: string, root: string): Effect.Effect<Date | undefined> =>
  Effect.orElseSucceed(
    onStore(() => statSync(`${homeOf(root, undefined)}/fired/${name}`).mtime),
    () => undefined
  )
