// What an action committed, as edits. A commit can change a guarded file in history and leave the disk as it was.
import { posix } from "node:path"
import { bytePath, readablePath } from "./disk.js"
import { type Edit, editBetween, judgedText } from "./edit.js"
import { commitOf, type Refs } from "./refs.js"
import { askGit, askGitForLines, type RepositoryPlace } from "./repositories.js"

type Range = readonly [from: string | undefined, to: string]

/** HEAD's move, and the commits made on any other branch. Commits that came from a remote are not the action's. */
const rangesOf = async (repository: RepositoryPlace, before: Refs, after: Refs): Promise<Array<Range>> => {
  const [from, to] = [commitOf(before), commitOf(after)]
  const ranges: Array<Range> = to === undefined || to === from ? [] : [[from, to]]
  const known = Object.values(before.branches).concat(from ?? [])
  for (const [ref, tip] of Object.entries(after.branches)) {
    if (tip === to || known.includes(tip) || after.elsewhere.includes(ref)) continue
    const args = ["rev-list", "--first-parent", "--parents", "--ignore-missing", "--stdin", "--not", "--remotes"]
    const made = await askGitForLines(repository, args, [tip, ...known.map((commit) => `^${commit}`), ""].join("\n"))
    if (made.length > 0) ranges.push([made.at(-1)!.split(" ")[1], tip])
  }
  return ranges
}

const bytesPerCall = 8 * 1024 * 1024

const isAbsent = (id: string): boolean => /^0+$/.test(id)

const submoduleMode = "160000"

const readBlobs = async (repository: RepositoryPlace, ids: ReadonlyArray<string>): Promise<Map<string, Buffer>> => {
  const output = await askGit(repository, ["cat-file", "--batch"], ids.map((id) => `${id}\n`).join(""))
  const blobs = new Map<string, Buffer>()
  let position = 0
  for (const id of ids) {
    const start = output.indexOf("\n", position) + 1
    const size = Number(output.toString("latin1", position, start).split(" ")[2])
    if (Number.isNaN(size)) throw new Error(`git has lost the object ${id}`)
    blobs.set(id, output.subarray(start, start + size))
    position = start + size + 1
  }
  return blobs
}

async function* editsIn(
  repository: RepositoryPlace,
  range: Range,
  root: string,
  maxBytes: number
): AsyncGenerator<Edit> {
  const from = range[0] ?? (await askGitForLines(repository, ["hash-object", "-t", "tree", "--stdin"]))[0]!
  const args = ["diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", from, range[1]]
  const listed = (await askGit(repository, args)).toString("latin1")
  const [top, base] = [bytePath(repository.top), bytePath(root)]
  const rows = Array.from(listed.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]+)\0/g), (row) => ({
    path: posix.relative(base, `${top}/${row[5]}`),
    sides: [
      { mode: row[1]!, id: row[3]! },
      { mode: row[2]!, id: row[4]! }
    ] as const
  })).filter(({ path }) => path !== "" && !path.startsWith("../"))
  if (rows.length === 0) return

  const blobsOf = ({ sides }: (typeof rows)[number]): Array<string> =>
    sides.flatMap(({ mode, id }) => (isAbsent(id) || mode === submoduleMode ? [] : id))
  const asked = rows.flatMap(blobsOf).map((id) => `${id}\n`)
  const sized = await askGitForLines(
    repository,
    ["cat-file", "--batch-check=%(objectname) %(objectsize)"],
    asked.join("")
  )
  const sizes = new Map(sized.map((line) => [line.split(" ")[0]!, Number(line.split(" ")[1])]))

  for (let start = 0, end = 0; start < rows.length; start = end) {
    const ids: Array<string> = []
    for (let bytes = 0; end < rows.length && bytes < bytesPerCall; end++) {
      for (const id of blobsOf(rows[end]!)) {
        if (sizes.get(id)! > maxBytes) continue
        ids.push(id)
        bytes += sizes.get(id) || 0
      }
    }
    const blobs = await readBlobs(repository, ids)
    for (const { path, sides } of rows.slice(start, end)) {
      const [pre, post] = sides.map(({ id }) => (isAbsent(id) ? undefined : judgedText(blobs.get(id))))
      yield { ...editBetween(readablePath(path), pre, post), committed: true, identity: sides[1].mode + sides[1].id }
    }
  }
}

export async function* committedEdits(
  repository: RepositoryPlace,
  refs: readonly [before: Refs, after: Refs],
  root: string,
  maxFileBytes: number
): AsyncGenerator<Edit> {
  for (const range of await rangesOf(repository, ...refs)) yield* editsIn(repository, range, root, maxFileBytes)
}
