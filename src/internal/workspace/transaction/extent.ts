// Works out which paths a checkpoint must cover or leave alone, from git and from the options.
import * as Effect from "effect/Effect"
import { readFileSync, readlinkSync } from "node:fs"
import { homedir } from "node:os"
import { posix } from "node:path"
import type { Unjudged } from "../../../Verdict.js"
import { hooksFolderOf, pathSetting } from "../authorship/hookSettings.js"
import { splitAtNul } from "../git/run.js"
import { readingGit } from "../git/state/access.js"
import { fileOf, type Located, shownPath } from "../snapshot/compare.js"
import { ignoresAbove, isIgnored } from "../snapshot/ignores.js"
import { bytePath, joined, parentOf, readablePath, staysInside } from "../snapshot/paths.js"
import type { Planned } from "../steps/plan.js"
import { type Rules, telemetryFile } from "../steps/rules.js"
import type { Area, Extent, GitState, Plan, RepositoryPlace, StoredCheckpoint } from "../store/format.js"
import { realPlace } from "../service/files.js"

const fromRoot = (root: string, path: string): string =>
  bytePath(posix.relative(root, realPlace(posix.resolve(root, path))))

/** The name of a repository's git folder in the root. That of a repository above the root is `.git` too. */
export const gitFolderName = (root: string, { top }: RepositoryPlace): string => {
  const nestedAt = bytePath(posix.relative(root, top))
  return joined(staysInside(nestedAt) ? nestedAt : "", ".git")
}

export const areasOf = (root: string, place: RepositoryPlace): Array<Area> => [
  { role: "hooks", folder: bytePath(place.sharedFolder), shownAs: gitFolderName(root, place) },
  { role: "gitState", folder: bytePath(place.gitFolder), shownAs: gitFolderName(root, place) }
]

const ignoreFilesAbove = (
  root: string,
  place: RepositoryPlace,
  settings: GitState["settings"]
): Extent["ignoreFiles"] => {
  const usual = `${process.env.XDG_CONFIG_HOME || `${homedir()}/.config`}/git/ignore`
  const steps = posix.relative(place.top, root).split("/").filter(Boolean)
  const sources = [
    [pathSetting(settings, /^core\.excludesfile$/, place.top) ?? usual, place.top],
    [`${place.sharedFolder}/info/exclude`, place.top],
    ...steps
      .map((_, depth) => posix.join(place.top, ...steps.slice(0, depth)))
      .map((above) => [`${above}/.gitignore`, above])
  ] as const
  const files = sources.flatMap(([file, folder]) => {
    try {
      return { text: readFileSync(file, "latin1"), toRoot: bytePath(posix.relative(folder, root)) }
    } catch {
      // Git too goes on without an ignore file that it cannot read, and then more is covered.
      return []
    }
  })
  // A repository that ignores the whole root, such as one for a home folder, says nothing about what is in it.
  return steps.length > 0 && isIgnored(ignoresAbove(files), "./") ? [] : files
}

/** Only what is fixed before the step is exempt: the judge's own records, and the logs that are open. */
export const extentOf = (
  plan: Plan,
  rules: Rules,
  openLogs: ReadonlyArray<string>,
  around: { readonly place: RepositoryPlace; readonly settings: GitState["settings"] } | undefined
): Extent => {
  const inRoot = (paths: ReadonlyArray<string>): Array<string> => paths.map((path) => fromRoot(plan.root, path))
  const hooks = around ? inRoot([hooksFolderOf(around.place, around.settings)]).filter(staysInside) : []
  const records = [telemetryFile(plan, rules), ...openLogs.flatMap((log) => [log, `${log}.lock`])]
  return {
    ignoreFiles: around ? ignoreFilesAbove(plan.root, around.place, around.settings) : [],
    named: [...inRoot(plan.include), ...hooks],
    doomed: plan.doomed,
    exempt: [".polydeukes", ...inRoot(records).filter(staysInside)]
  }
}

/** The files that git tracks among these ignored files and folders. */
export const trackedAmong = (
  { plan, gitDeadline }: Planned,
  places: ReadonlyArray<RepositoryPlace>,
  ignored: ReadonlySet<string>
): Effect.Effect<Array<string>, Unjudged> =>
  Effect.gen(function* () {
    const start = `${bytePath(plan.root)}/`
    const isAmong = (path: string): boolean => path !== "" && (ignored.has(path) || isAmong(parentOf(path)))
    let tracked: Array<string> = []
    for (const place of ignored.size === 0 ? [] : places) {
      const top = `${bytePath(place.top)}/`
      const paths = splitAtNul(yield* readingGit(place, gitDeadline)(["ls-files", "-z"])).map((path) => top + path)
      tracked = tracked.concat(
        paths
          .filter((path) => path.startsWith(start))
          .map((path) => path.slice(start.length))
          .filter(isAmong)
      )
    }
    return tracked
  })

const mostHops = 40

/** The places that a link leads to, one after another. The last need not exist. */
const hopsFrom = (link: string, hops: number = 0): Array<string> => {
  try {
    const target = posix.resolve(posix.dirname(link), readlinkSync(link))
    const place = posix.join(realPlace(posix.dirname(target)), posix.basename(target))
    return hops < mostHops ? [place, ...hopsFrom(place, hops + 1)] : []
  } catch {
    // It is no link, or cannot be followed.
    return []
  }
}

/** Each link's name, once with every place in the root that it leads to. */
export const targetsOf = (root: string, links: ReadonlyArray<Located>): StoredCheckpoint["links"] =>
  links.flatMap((link) =>
    hopsFrom(readablePath(fileOf(link)))
      .map((place) => ({ name: shownPath(link), target: bytePath(posix.relative(root, place)) }))
      .filter(({ target }) => staysInside(target))
  )
