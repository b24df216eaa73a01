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

/** Maps the path of each link in the tree to the blob that holds its target. */
const linksIn = ({ git }: Repository, tree: string): Effect.Effect<Map<string, string>, Unjudged> =>
  Effect.map(git(["ls-tree", "-r", "-z", tree]), (listing) => {
    const rows = fromLatin1(listing).matchAll(/(?:^|\0)120000 blob (\w+)\t([^\0]*)/g)
    return new Map(Array.from(rows, ([, id, path]) => [path!, id!]))
  })

/**
 * Makes a block of patch text for each such name. The blocks have no lines, because a rule that guards a path reads
 * none. `tree` is the result of the patch, or `undefined` if the files on disk are that result.
 */
export const blocksForLinks = (
  repository: Repository,
  project: ProjectRules,
  patch: Patch,
  tree: string | undefined
): Effect.Effect<string, Unjudged> =>
  Effect.gen(function* () {
    const { git, root } = repository
    // A tree's links are read from git, because the disk may hold another version. All others are read from disk.
    const inTree = tree === undefined ? new Map<string, string>() : yield* linksIn(repository, tree)
    const lookUp: LookUp = (path) => {
      const id = path.startsWith(`${root}/`) ? inTree.get(path.slice(root.length + 1)) : undefined
      return id === undefined ? lookUpLocally(path) : Effect.map(git(["cat-file", "blob", id]), fromLatin1)
    }
    const guarded = [...inTree.keys()].filter((path) => project.isGuarded(path) || project.leadsToGuarded(path))
    const onDisk = project.linksNear(tree === undefined ? patch.paths : [])
    const leads = yield* Effect.forEach(new Set([...guarded, ...onDisk]), (link) => leadsOf(lookUp, root, link))
    const all = leads.flat()
    const names = new Set(patch.paths.flatMap((path) => namesLeadingTo(project, all, path)))
    for (const path of patch.paths) names.delete(path)
    return Array.from(names, (name) => `diff --git ${quote(`a/${name}`)} ${quote(`b/${name}`)}\n`).join("")
  })
