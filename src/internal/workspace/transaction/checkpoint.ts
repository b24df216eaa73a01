// The state of a root before an action.
import type { Coverage } from "./coverage.js"
import type { Area } from "./differences.js"
import { joined } from "./disk.js"
import type { Pack } from "./pack.js"
import type { Refs } from "./refs.js"
import * as Repositories from "./repositories.js"
import type { Rules } from "./rules.js"
import type { Walk } from "./scan.js"
import type { Entry } from "./tree.js"

/** What a transaction was asked to do, as far as a recovery needs to know. */
export interface Plan {
  readonly id: string
  readonly root: string
  readonly tool: string
  readonly enforce?: "block" | "advise" | undefined
  readonly configLayer?: string | undefined
  readonly telemetryPath?: string | undefined
  readonly actor?: { readonly agentType?: string | undefined } | undefined
  readonly changeSet: boolean
  readonly include: ReadonlyArray<string>
  readonly maxFileBytes: number
  readonly maxStoreBytes: number
}

/** What is covered. It is fixed before the action, which therefore cannot hide a change by ignoring it. */
export interface Extent {
  readonly hasGit: boolean
  /** `undefined` outside a repository, where nothing is ignored. */
  readonly ignoreFiles?: ReadonlyArray<Repositories.OuterIgnoreFile> | undefined
  /** Covered even in an ignored folder: what the caller names, tracked files, hooks, and the targets of guarded links. */
  readonly named: ReadonlyArray<string>
  readonly exempt: ReadonlyArray<string>
}

export interface Checkpoint {
  readonly plan: Plan
  readonly rules: Rules
  readonly extent: Extent
  /** The root is first. */
  readonly trees: ReadonlyArray<readonly [Area, Entry | undefined]>
  readonly repositories: ReadonlyArray<readonly [Repositories.RepositoryPlace, Refs]>
  /** Guarded links to other places in the root. A change there is judged under the link's name too. */
  readonly aliases: ReadonlyArray<readonly [link: string, target: string]>
}

/** What the last checkpoint leaves to speed up the next. */
export interface Cache {
  readonly trees: Checkpoint["trees"]
  /** Stands for all that decided which names the trees list. */
  readonly listingKey: string
  /** The tracked files in ignored folders, and what they were worked out from. */
  readonly tracked: { readonly key: string; readonly paths: ReadonlyArray<string> }
  readonly linked: ReadonlyArray<string>
}

// The index, and the marks of a merge, rebase or cherry-pick that is under way. They are put back and not judged.
const gitState =
  /^(index|config\.worktree|sharedindex\..*|(MERGE|CHERRY_PICK|REVERT|REBASE)_HEAD|MERGE_(MSG|MODE|RR|AUTOSTASH)|AUTO_MERGE|SQUASH_MSG|rebase-(merge|apply)|sequencer)$/

export const walkOf = (
  area: Area,
  { plan, extent }: Pick<Checkpoint, "plan" | "extent">,
  coverage: Coverage,
  pack: Pack
): Walk => {
  const isGuardedInfo = (name: string): boolean => name === "info" && coverage.isGuarded(joined(area.shownAs, name))
  const only = {
    root: undefined,
    hooks: (name: string) => name === "hooks" || name === "config" || isGuardedInfo(name),
    gitState: (name: string) => gitState.test(name)
  }
  const isRoot = area.role === "root"
  return {
    folder: area.folder,
    only: only[area.role],
    ignores: isRoot && extent.ignoreFiles ? Repositories.outerIgnores(extent.ignoreFiles) : undefined,
    hasGit: isRoot && extent.hasGit,
    coverage,
    exempt: new Set(isRoot ? extent.exempt : []),
    pack,
    saveTo: undefined,
    maxFileBytes: area.role === "gitState" ? Infinity : plan.maxFileBytes,
    trustsListings: true
  }
}
