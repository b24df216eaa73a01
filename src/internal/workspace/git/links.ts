// If a guarded link leads to a changed file, the change must also be judged under the link's name.
import * as Effect from "effect/Effect"
import type { Unjudged } from "../../../Verdict.js"
import { quote } from "../../engine/diff/paths.js"
import { leadsOf, namesLeadingTo } from "../evidence/aliases.js"
import { lookUpLocally } from "../evidence/disk.js"
import type { LookUp } from "../evidence/follow.js"
import type { ProjectRules } from "../evidence/project.js"
import type { Patch } from "./patch.js"
import type { Repository } from "./repository.js"
import { fromLatin1 } from "./run.js"

/**
 * Makes a block of patch text for each such name. The blocks have no lines, because a rule that guards a path reads
 * none. `tree` is the result of the patch, or `undefined` if the index holds that result.
 */
export const blocksForLinks = (
  repository: Repository,
  project: ProjectRules,
  patch: Patch,
  tree: string | undefined
): Effect.Effect<string, Unjudged> =>
  Effect.gen(function* () {
    const { git, root } = repository
    // Tracked links are read from git, because the disk may hold another version. Untracked links are read from disk.
    const listing = fromLatin1(
      yield* git(tree === undefined ? ["ls-files", "--stage", "-z"] : ["ls-tree", "-r", "-z", tree])
    )
    const tracked = new Map(
      Array.from(listing.matchAll(/(?:^|\0)120000 (?:blob )?(\w+)(?: \d)?\t([^\0]*)/g), ([, id, path]) => [path!, id!])
    )
    const lookUp: LookUp = (path) => {
      const id = path.startsWith(`${root}/`) ? tracked.get(path.slice(root.length + 1)) : undefined
      return id === undefined ? lookUpLocally(path) : Effect.map(git(["cat-file", "blob", id]), fromLatin1)
    }
    const guarded = [...tracked.keys()].filter((path) => project.isGuarded(path) || project.leadsToGuarded(path))
    const leads = yield* Effect.forEach(new Set([...guarded, ...project.linksNear([])]), (link) =>
      leadsOf(lookUp, root, link)
    )
    const all = leads.flat()
    const names = new Set(patch.paths.flatMap((path) => namesLeadingTo(project, all, path)))
    for (const path of patch.paths) names.delete(path)
    return Array.from(names, (name) => `diff --git ${quote(`a/${name}`)} ${quote(`b/${name}`)}\n`).join("")
  })
